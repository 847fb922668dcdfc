// All that one save says of a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <mixwell/io/store/chunks.hpp>
#include <mixwell/run/record.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A stretch of a stored run with one kernel and one warm-up.
struct run_segment {
  std::int64_t first_draw = 1;  ///< counted from 1
  std::string kernel;
  std::string release;                      ///< of mixwell
  std::optional<std::int64_t> warmup = {};  ///< the option, as given
  std::int64_t earlier_divergences = 0;
};

namespace detail {

/// A file of `resume/`.
struct resume_file {
  std::size_t bytes = 0;
  std::uint32_t sum = 0;
  std::string stamp = {};  ///< what its bytes depend on
};

struct manifest {
  static constexpr std::size_t format = 2;

  run_record record;
  std::vector<std::string> ending = {};  ///< warnings that lapse if the run goes on
  bool ended = false;                    ///< whether `run` had come to its end, for whatever reason
  std::int64_t draws_per_chunk = 1;
  std::vector<stored_array> arrays = {};  ///< the variables, in order, and then the statistics
  std::vector<variable> parameters = {};  ///< hidden ones too; none for a custom state
  std::vector<run_segment> segments = {};
  std::int64_t saves = 0;
  resume_file states = {}, sampler = {}, diagnostics = {}, model = {};

  [[nodiscard]] std::size_t chains() const { return record.shape.chains; }
  [[nodiscard]] std::size_t quantities() const { return record.shape.quantities->size(); }
  [[nodiscard]] std::size_t columns() const { return quantities() + stored_statistic_names.size(); }
  [[nodiscard]] std::int64_t full_chunks() const { return record.draws / draws_per_chunk; }
  /// The draws after the last full chunk.
  [[nodiscard]] std::size_t tail() const { return static_cast<std::size_t>(record.draws % draws_per_chunk); }

  [[nodiscard]] chunk_codec codec(const stored_array& array, std::size_t block) const {
    return {array, block, chains(), draws_per_chunk};
  }

  /// Saves take turns at two sets of files, so that the last one stands while the next is written.
  [[nodiscard]] static std::string resume_key(const std::string& part, std::int64_t save) {
    return "resume/" + part + (save % 2 == 0 ? ".0" : ".1");
  }

  /// The record of a fit made from this save.
  [[nodiscard]] run_record told() const {
    run_record whole = record;
    whole.found.warnings.insert(whole.found.warnings.end(), ending.begin(), ending.end());
    if (!ended) whole.found.note("The run had not ended when this was saved.");
    return whole;
  }
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
