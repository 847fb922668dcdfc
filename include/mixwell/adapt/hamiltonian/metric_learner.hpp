// Turns a window of warm-up into a metric, and into the time that a trajectory should take.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <mixwell/adapt/hamiltonian/metric_choice.hpp>
#include <mixwell/adapt/hamiltonian/pooled_window.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A fit uses no more jumps than this, which keeps the memory of warm-up flat.
[[nodiscard]] inline std::size_t most_jumps(std::size_t size) {
  return size <= 256 ? std::max<std::size_t>(512, 4 * size) : 512;
}

template <lane_number T>
struct metric_learner {
  double duration = quarter_period;
  double misfit = 1;
  double frequency = 1;  ///< the factor by which the last fit grew the whitened coordinates
  double credit = 0;     ///< work that fits may spend

  /// Gives every pack the metric of the latest `transitions`, and returns the factor by which it has changed.
  [[gnu::noinline]] double refit(pack_tunings all, std::size_t transitions, metric_form form) {
    const pooled_window<T> window(all);
    const pack_tuning& first = *all[0];
    const bool approaching = first.stage == warm_up_stage::approach;
    const std::size_t size = first.metric.size();
    // Half of the window's work may go into fits, and after the approach a share of what the draws will take.
    credit += ((first.log.gradients / 2) + (approaching ? 0 : 40 * first.mean_steps)) *
              gradient_work_per_coordinate * static_cast<double>(size);
    frequency = 1;

    jumps<T> seen = window.latest(transitions, most_jumps(size));
    window.exclude_stiff_chains(seen);
    const heap_array<double> variances(size, [&](std::size_t i) { return window.variance(i); });
    const heap_array<double> moved(size, [&](std::size_t i) { return seen.moment(i, i); });
    const std::size_t count = seen.temper(first.metric, approaching ? 1 : 10);
    if (count < 2) return infinity;
    // The gradient knows nothing of walls. Without them, a scale may reach 100 times the spread seen so far.
    const bool walled = window.mean([](const lane_window& lane) { return lane.walls; }) >
                        0.05 * static_cast<double>(first.log.length);
    for (std::size_t i = 0; i < size; ++i) seen.bend(i, (walled ? 1 : 1e-4) / variances[i]);
    const metric_choice<T> choice(seen, count, first.metric, form, credit);
    if (!(choice.misfit < infinity)) return infinity;

    double change = choice.before.misfit / choice.misfit;
    double widest = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const double variance = metric_variance(choice.metric, i);
      const double ratio = std::sqrt(variance / metric_variance(first.metric, i));
      change = std::max({change, ratio, 1 / ratio});
      if (variance > 1e80) all[0]->runaway = static_cast<std::int64_t>(i);
      // Chains that are apart for good, or a block's moving conditional, must not lengthen trajectories for
      // ever.
      widest = std::max(widest, std::min(variances[i], 2 * moved[i] / static_cast<double>(count)) / variance);
    }
    misfit = choice.misfit;
    if (choice.before.misfit < infinity) frequency = choice.before.frequency;
    const double before = duration;
    duration = time_to_cross(widest, static_cast<double>(size), static_cast<double>(count));
    for (pack_tuning* pack : all) {
      pack->metric = choice.metric;
      for (double& step : pack->step_size) step = std::clamp(step * frequency, 1e-100, 1e100);
    }
    return approaching ? change : std::max(change, duration / before);
  }

 private:
  /// `widest` is the largest variance of a coordinate, in units of the metric's.
  [[nodiscard]] double time_to_cross(double widest, double size, double count) const {
    // The widest of many noisy variances is too wide, and a metric that fits well leaves no room for one.
    widest /= 1 + std::sqrt(2 * std::log(size) / count);
    widest = std::clamp(widest, 1.0, square(1 + std::sqrt(size * (misfit - 1))));
    // A Gaussian would take the square root, but a short window understates whatever is slow.
    return overshoot * quarter_period * std::pow(widest, 0.85);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
