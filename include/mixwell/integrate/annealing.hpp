// From the prior to the target through a sequence of temperatures: sequential Monte Carlo (Del Moral, Doucet
// and Jasra 2006) and annealed importance sampling (Neal 2001).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <mixwell/core/executor.hpp>
#include <mixwell/integrate/annealing_plan.hpp>
#include <mixwell/integrate/annealing_result.hpp>
#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/run/options.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct annealing_options {
  /// In each run, rounded up to a multiple of 8: 256 with resampling, and 32 without.
  std::optional<std::int64_t> particles = {};
  std::int64_t runs = 32;
  std::optional<std::uint64_t> seed = {};    ///< fresh, and reported in the result
  std::optional<std::int64_t> threads = {};  ///< all cores where that is known to be safe, otherwise 1
};

namespace detail {

/// Without resampling, the variances of the stages' log weights add up. So each stage is cut into many
/// temperatures with one step at each, enough to keep the total near 1.
template <class Plan>
void anneal(const Plan& plan, typename Plan::cloud& cloud, bool resamples) {
  for (auto from = plan.stages.begin(), to = std::next(from); to != plan.stages.end(); from = to++) {
    auto mover = to->mover;
    const std::int64_t cuts = resamples ? 1 : to->steps * (std::ssize(plan.stages) / 2);
    for (std::int64_t cut = 1; cut <= cuts; ++cut) {
      cloud.cool_to(std::lerp(from->beta, to->beta, static_cast<double>(cut) / static_cast<double>(cuts)));
      if (resamples) cloud.resample();
      cloud.move(mover, resamples ? to->steps : 1);
    }
  }
}

/// Turns the log weights in `result` into weights, and works out the evidence.
template <std::same_as<annealing_result> Result>
void weigh_runs(Result& result) {
  const double log_evidence = log_mean_exp(result.weights);
  require(log_evidence > -infinity, "the likelihood is zero at every particle: use more of them");
  const auto runs = static_cast<double>(result.runs);
  std::vector<double> shares(result.runs);
  for (std::size_t i = 0; i < result.weights.size(); ++i) {
    double& weight = result.weights[i];
    weight = std::exp(weight - log_evidence) / static_cast<double>(result.weights.size());
    shares[i / (result.weights.size() / result.runs)] += weight;
  }
  double squares = 0;
  for (const double share : shares) squares += share * share;
  result.log_evidence.value = log_evidence;
  result.log_evidence.mcse = std::sqrt(std::max(0.0, (runs * squares) - 1) / (runs - 1));
  result.log_evidence.ess = 1 / squares;
  if (1 / squares < std::max(8.0, runs / 2)) {
    result.warnings.push_back(
        message("The weights are worth only ", std::floor(1 / squares), " of the ", runs,
                " runs, so the errors are uncertain. Use more particles, and 16 runs or more."));
  }
  if (!result.warnings.empty()) result.log_evidence.reason = "in doubt: see the warnings";
}

/// Each has a log for every run. The prior is judged apart, since its few calls would be lost among the rest.
template <std::same_as<std::vector<density_log>> Logs>
[[nodiscard]] std::vector<std::string> doubts_of_density(const Logs& on_prior, const Logs& at_end) {
  const auto total = [](const Logs& logs) {
    density_log all;
    for (const density_log& each : logs) all += each;
    return all;
  };
  findings found;
  total(on_prior).report(found);
  if (!found.misses_mass) total(at_end).report(found);
  if (total(at_end).faults > 0) {
    found.warn(
        "The log density was NaN or +inf at some proposals, which were rejected. If it is zero there, return "
        "-inf.");
  }
  return found.warnings;
}

template <class Target, class Kernel>
annealing_result run_annealing(const Target& target, const Kernel& kernel, const annealing_options& given,
                               bool resamples) {
  static_assert(kernel_for<Kernel, Target> && !exchanging_kernel<Kernel>,
                "annealing needs a kernel that can move this target, and whose chains exchange no states");
  static_assert(!noisy_target<Target>, "annealing needs an exact density: this one is noisy");
  constexpr bool single = Target::called == calling::one_at_a_time || one_chain_kernel<Kernel>;
  using plan_type = annealing_plan<Target, Kernel, lanes<single ? 1 : narrow_width>>;
  const std::string_view lack = lack_of_prior(target);
  require(lack.empty(), "the evidence needs a proper prior, but ", lack);
  const run_settings settings(options{.seed = given.seed, .threads = given.threads});
  run_settings::checked("runs", given.runs, 2, 1 << 20);
  const auto wanted =
      run_settings::checked("particles", given.particles, 1, 1 << 24).value_or(resamples ? 256 : 32);
  const std::size_t count =
      (static_cast<std::size_t>(wanted) + narrow_width - 1) / narrow_width * narrow_width;

  annealing_result result;
  result.seed = settings.seed;
  result.runs = static_cast<std::size_t>(given.runs);
  result.quantities = target.observed();
  const std::size_t size = result.quantities->size();
  require_memory(8.0 * result.runs * count * (size + 1), "these particles", "use fewer, or fewer runs");
  result.values.resize(result.runs * count * size);
  result.weights.resize(result.runs * count);

  const plan_type plan(target, kernel, settings.seed);
  for (const auto& stage : plan.stages) result.inverse_temperatures.push_back(stage.beta);
  std::vector<density_log> on_prior(result.runs);
  std::vector<density_log> at_end(result.runs);
  const auto take_run = [&](std::size_t run) {
    auto cloud = plan.from_prior(count, settings.seed, plan_type::streams + (run * (count + narrow_width)));
    on_prior[run] = cloud.log();
    anneal(plan, cloud, resamples);
    const Eigen::MatrixXd seen = cloud.observe();
    for (std::size_t i = 0; i < count; ++i) {
      std::copy_n(seen.data() + (i * (size + 1)), size, &result.values[((run * count) + i) * size]);
      result.weights[(run * count) + i] = cloud.log_weights[i];
    }
    at_end[run] = cloud.log();
  };
  constexpr bool safe = Target::called == calling::in_lanes && thread_safe_kernel<Kernel>;
  executor threads(settings.threads.value_or(safe ? executor::all_cores : 1));
  // The first two runs tell the executor whether threads would pay.
  threads.for_each(2, take_run, 2);
  threads.for_each(
      result.runs - 2, [&](std::size_t i) { take_run(i + 2); }, static_cast<double>(result.runs));

  result.warnings = doubts_of_density(on_prior, at_end);
  if (plan.unmixed) {
    result.warnings.push_back(
        message("The kernel could not sample the prior of ", result.quantities->label(*plan.unmixed),
                ". Non-centre a hierarchy, or use a kernel that can cross between the prior's modes."));
  }
  if (plan.sluggish) {
    result.warnings.push_back(message("At some temperature the particles had not mixed after ",
                                      plan_type::most_steps,
                                      " transitions. Use a kernel that moves further."));
  }
  weigh_runs(result);
  return result;
}

}  // namespace detail

/// The evidence and weighted draws, from particles that are weighed, resampled and moved at each temperature.
template <target Target, class Kernel = random_walk>
[[nodiscard]] annealing_result sequential_monte_carlo(const Target& target, const Kernel& kernel = {},
                                                      const annealing_options& given = {}) {
  return detail::run_annealing(target, kernel, given, true);
}

/// The same from particles that never meet, through many more temperatures.
template <target Target, class Kernel = random_walk>
[[nodiscard]] annealing_result annealed_importance_sample(const Target& target, const Kernel& kernel = {},
                                                          const annealing_options& given = {}) {
  return detail::run_annealing(target, kernel, given, false);
}

}  // namespace mixwell::inline MIXWELL_ABI
