// The options of a run.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/core/memory.hpp>
#include <mixwell/core/team.hpp>
#include <mixwell/diagnostics/estimate.hpp>
#include <mixwell/run/progress.hpp>
#include <mixwell/run/stop.hpp>
#include <mixwell/run/tolerance.hpp>
#include <mixwell/target/start.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Counts are signed, so that a negative one is an error and not a very long run. Spell it `options`.
template <class Chains>
struct basic_options {
  Chains chains = {};                       ///< 8, or with `ensemble` every walker
  std::optional<std::int64_t> warmup = {};  ///< until tuning has settled and the chains have stopped drifting
  std::optional<std::int64_t> draws = {};  ///< per chain; until R-hat is below 1.01 and the ESS reaches `ess`
  std::optional<std::int64_t> thin = {};   ///< transitions per draw: 1; more in an `ensemble` with no `draws`
  std::optional<double> ess = {};          ///< 1000; with `draws`, the ESS below which the fit warns: 400
  std::optional<std::uint64_t> seed = {};  ///< fresh, and reported in the fit
  std::optional<std::int64_t> threads = {};  ///< all cores where that is known to be safe, otherwise 1
  std::vector<start> init = {};              ///< random for what is not named
  progress_option progress = {};
  /// Standard errors to reach, with an `ess` of 400; with `draws`, above which the fit warns.
  tolerance mcse = {};
  std::optional<std::chrono::duration<double>> time_limit = {};  ///< ends the run, even in warm-up
  stop_option stop = {};    ///< a request ends the run as the time limit does
  detail::team ranks = {};  ///< filled in by `run(options, mpi{})`
};

using options = basic_options<std::optional<std::int64_t>>;

namespace detail {

/// No number converts to it, so braces that name `.chains` cannot be `usual_options`.
struct left_out {
  left_out() = default;
};

using usual_options = basic_options<left_out>;

/// It stops compiling if an option is added and not passed on.
template <class = if_used>
[[nodiscard]] options as_options(const usual_options& given) {
  const auto& [chains, warmup, draws, thin, ess, seed, threads, init, progress, mcse, time_limit, stop,
               ranks] = given;
  return {{}, warmup, draws, thin, ess, seed, threads, init, progress, mcse, time_limit, stop, ranks};
}

/// `given`, with the kernel's own number of chains if it has one and they have none.
[[nodiscard]] options with_chains_of([[maybe_unused]] const auto& kernel, [[maybe_unused]] const auto& target,
                                     options given) {
  if constexpr (requires { kernel.default_chains(target); }) {
    if (!given.chains) given.chains = static_cast<std::int64_t>(kernel.default_chains(target));
  }
  return given;
}

/// The same for `run`, where a kernel that is left to choose the length may choose the thinning too.
[[nodiscard]] options for_whole_run(const auto& kernel, const auto& target, options given) {
  if constexpr (requires { kernel.default_thin(target); }) {
    if (!given.thin && !given.draws) given.thin = kernel.default_thin(target);
  }
  return with_chains_of(kernel, target, std::move(given));
}

/// Options that have been checked, with their defaults filled in.
struct run_settings {
  static constexpr std::int64_t most_chains = 1 << 24;
  static constexpr std::int64_t most_transitions = std::int64_t{1} << 53;

  std::size_t chains;
  std::optional<std::int64_t> warmup;
  std::int64_t thin;
  double wanted_ess, least_ess;
  std::uint64_t seed;
  std::optional<std::size_t> threads;
  team ranks;

  explicit run_settings(const options& given)
      : chains(checked("chains", given.chains, 1, most_chains).value_or(8)),
        warmup(checked("warmup", given.warmup, 0, most_transitions)),
        thin(checked("thin", given.thin, 1, std::int64_t{1} << 32).value_or(1)),
        wanted_ess(given.ess.value_or(given.mcse.given() ? least_trusted_ess : 1000)),
        least_ess(given.ess.value_or(least_trusted_ess)),
        seed(given.seed ? *given.seed : fresh_seed(given.ranks)),
        threads(checked("threads", given.threads, 1, most_chains)),
        ranks(given.ranks) {
    checked("draws", given.draws, 1, most_transitions / thin);
    require(wanted_ess > 0 && wanted_ess < infinity, "ess must be positive and finite, got ", wanted_ess);
  }

  static std::optional<std::int64_t> checked(const char* name, std::optional<std::int64_t> count,
                                             std::int64_t least, std::int64_t most) {
    if (count) {
      require(*count >= least, name, " must be at least ", least, ", got ", *count);
      require(*count <= most, name, " must be at most ", most, ", got ", *count);
    }
    return count;
  }

 private:
  // 53 bits, so that a seed survives a trip through R or JSON.
  [[gnu::cold]] static std::uint64_t fresh_seed(team sharing) {
    std::random_device device;
    const std::int64_t own =
        std::uniform_int_distribution<std::int64_t>(0, (std::int64_t{1} << 53) - 1)(device);
    return static_cast<std::uint64_t>(sharing.largest(sharing.leads() ? own : 0));
  }
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
