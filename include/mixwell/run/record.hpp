// What is known of a run apart from its draws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include <mixwell/core/findings.hpp>
#include <mixwell/diagnostics/concepts.hpp>
#include <mixwell/target/calls/density_log.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct run_record {
  run_shape shape;
  std::shared_ptr<const names> rows;  ///< of the summary: the quantities, then any expectations
  std::uint64_t seed = 0;
  std::int64_t warmup = 0;  ///< transitions per chain
  std::int64_t draws = 0;   ///< kept per chain
  std::int64_t thin = 1;
  double least_ess = 0;            ///< below this, the fit warns
  std::size_t vector_width = 1;    ///< chains per instruction in the target's function
  std::vector<double> acceptance;  ///< of each chain, after warm-up
  std::vector<double> tolerances;  ///< the standard error wanted of each row; empty if none is
  bool timed_out = false;          ///< the time limit, or a request to stop, ended the run
  bool stopped = false;            ///< it was the request
  bool warming_up = false;         ///< it ended before warm-up did
  density_log warmup_log, log;
  findings found;
  /// For a `model`, the first chain's last state and its log density, which identify the data. Otherwise
  /// empty.
  std::vector<double> reference_state = {};
  double reference_log_density = 0;
  /// The first `parameter_count` rows are sampled parameters; 0 if that is not known.
  std::size_t parameter_count = 0;
  std::vector<std::size_t> structural_rows = {};  ///< those that their constraint fixes, in ascending order

  /// The subject of a sentence on why the run was cut short.
  [[nodiscard]] const char* cutter() const { return stopped ? "A request to stop" : "The time limit"; }
  [[nodiscard]] double mean_acceptance() const {
    return std::accumulate(acceptance.begin(), acceptance.end(), 0.0) /
           static_cast<double>(acceptance.size());
  }
  [[nodiscard]] bool precise_enough(std::size_t row, double mcse) const {
    return tolerances.empty() || !(mcse > tolerances[row]);
  }
  [[nodiscard]] double passes_per_call() const {
    return log.evaluations == 0
               ? 1
               : 1 + (static_cast<double>(log.replays) / static_cast<double>(log.evaluations));
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
