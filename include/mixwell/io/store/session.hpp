// What the chains of one run share with their store.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include <mixwell/io/draw_statistics.hpp>
#include <mixwell/io/store/last_save.hpp>
#include <mixwell/io/store/save_clock.hpp>
#include <mixwell/io/store/writer.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct store_settings {
  /// Between saves. If left out, half a second at first and a minute in a long run, or more if saves are
  /// slow.
  std::optional<std::chrono::duration<double>> save_every = {};
  /// For a new store. If left out, a scalar's chunk has 256 kB to 2 MB.
  std::optional<std::int64_t> draws_per_chunk = {};
};

namespace detail {

class store_session {
 public:
  store_session(const store_session&) = delete;
  store_session& operator=(const store_session&) = delete;

  [[nodiscard]] store_writer& writer() { return writer_; }
  virtual std::int64_t between_stretches(std::int64_t most) = 0;

 protected:
  store_session(const store_directory& directory, manifest run, const row_block& tail)
      : writer_(directory, std::move(run), tail) {}
  ~store_session() = default;

 private:
  store_writer writer_;
};

/// Of a store with no draws yet. Refuses what no reader would take.
template <class Target>
[[nodiscard]] manifest new_manifest(const Target& target, const options& given,
                                    const store_settings& wishes) {
  const run_settings settings(given);
  manifest run;
  const names& quantities = *target.observed();
  require(quantities.size() > 0, "every parameter is hidden, so there is nothing to store");
  run.record.shape.chains = settings.chains;
  run.record.seed = settings.seed;
  run.record.acceptance.resize(settings.chains);
  run.draws_per_chunk = wishes.draws_per_chunk.value_or(
      default_draws_per_chunk(settings.chains, quantities.size(), given.draws.value_or(0)));
  run.parameters = parameters_of(target);
  run.segments.emplace_back();
  for (const auto* variables : {&quantities.variables(), &std::as_const(run).parameters}) {
    for (const variable& each : *variables)
      require(json::parse(json_text(each.name)) == each.name, "to be stored, the name '", each.name,
              "' must be UTF-8");
  }
  run.arrays = posterior_arrays(checked_names(quantities.variables()));
  for (std::size_t i = has_log_density<Target> ? 0 : 1; i < first_gradient_statistic; ++i)
    run.arrays.push_back(statistic_array(i, quantities.size(), 0));
  check_and_complete(run);
  return run;
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
