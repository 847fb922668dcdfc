// Finds, in warm-up, the coordinates that pin a discrete scalar: those whose conditional under its current
// value hardly overlaps that under another. It uses no random numbers and moves no chain.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/kernel/gibbs/conditional_fit.hpp>
#include <mixwell/kernel/gibbs/joint_plan.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Overlap is measured by the Bhattacharyya distance between Laplace approximations, which adds over
/// coordinates and does not depend on their units.
template <class Density>
class pinning_probe {
  using T = typename Density::number;
  using mask = typename T::mask;
  using fit_array = heap_array<conditional_fit<T>>;

 public:
  /// Fits the conditional of each of `movable` at the state that `density` has loaded. Results go to `plan`.
  [[gnu::cold]] pinning_probe(Density& density, std::span<const std::size_t> movable, const mask& live,
                              const joint_plan& earlier, joint_plan& plan)
      : live_(live), density_(&density), plan_(&plan), movable_(movable), baseline_(plan.coordinates.size()) {
    for (const std::size_t coordinate : movable) {
      baseline_[coordinate] =
          fit_alone(coordinate, earlier.coordinates[coordinate].get_initial_spacing(), live);
      record_sd(coordinate, baseline_[coordinate], live);
    }
  }

  /// `scalar` is number `discrete` in the plan.
  [[gnu::cold]] void probe_scalar(std::size_t discrete, const discrete_scalar& scalar) {
    const bool is_short = scalar.has_short_range();
    const int max_offset = is_short ? static_cast<int>(scalar.highest - scalar.lowest) : 1;
    for (int offset = is_short ? 1 : -1; offset <= max_offset; ++offset) {
      const T value = density_->get_discrete(scalar.index);
      const T other = scalar.add_offset(value, T(offset));
      const mask active = live_ & scalar.contains(other);
      if (offset == 0 || !any(active)) continue;
      probe_value(discrete, scalar.index, select(active, other, value), active);
      density_->discard_trial();
    }
  }

 private:
  /// A shift of 3.5 sd, or a ratio of sds of 40: enumeration then switches in under a tenth of its steps.
  static constexpr double pinning_distance = 1.5;
  /// The coordinates left out of a move may add up to this.
  static constexpr double omitted_distance = 0.35;
  /// Lower odds, under one in a million, would give no accepted move in a run.
  static constexpr double min_log_odds = -14;
  /// The test for collinearity takes time in proportion to the square of a move's coordinates.
  static constexpr std::size_t max_collinearity_size = 128;

  struct ranked_coordinate {
    double key;
    std::size_t coordinate;
  };

  static T compute_scale_distance(const conditional_fit<T>& a, const conditional_fit<T>& b) {
    return select(a.is_converged() & b.is_converged(), log(((a.sd / b.sd) + (b.sd / a.sd)) / 2) / 2, 0);
  }
  static T compute_distance(const conditional_fit<T>& a, const conditional_fit<T>& b) {
    const T shift = square(a.mode - b.mode) / (4 * (square(a.sd) + square(b.sd)));
    return select(a.is_converged() & b.is_converged(), shift, 0) + compute_scale_distance(a, b);
  }
  static double compute_mean(const T& values, const mask& lanes) {
    return sum_of_lanes(select(lanes, values, 0)) / sum_of_lanes(select(lanes, T(1), T(0)));
  }
  static void sort_descending(std::vector<ranked_coordinate>& ranked) {
    std::ranges::stable_sort(ranked, std::ranges::greater{}, &ranked_coordinate::key);
  }

  conditional_fit<T> fit_alone(std::size_t coordinate, const T& spacing, const mask& active) {
    const conditional_fit<T> fit = fit_conditional(*density_, coordinate, spacing, active);
    density_->set_trial_coordinate(coordinate, density_->get_coordinate(coordinate));
    return fit;
  }

  /// Begins a search from the accepted state, with the scalar at `index` set to `value`.
  mode_search<T> begin_search(std::size_t index, const T& value) {
    mode_search<T> search(baseline_.size());
    search.fits = baseline_;
    density_->discard_trial();
    density_->set_trial_discrete(index, value);
    return search;
  }

  fit_array fit_at_mode(std::size_t index, const T& value, std::span<const std::size_t> coordinates,
                        const mask& active) {
    mode_search<T> search = begin_search(index, value);
    search.find_mode(*density_, coordinates, active);
    return search.fits;
  }

  void record_sd(std::size_t coordinate, const conditional_fit<T>& fit, const mask& lanes) {
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      if (is_set(lanes & fit.is_converged(), lane)) plan_->coordinates[coordinate].add_sd(fit.sd.lane(lane));
    }
  }

  /// The coordinates whose conditional depends on the scalar, the one that alone gains the most mass first.
  /// It clears the lanes of `active` in which they do not pin it.
  std::vector<std::size_t> find_candidates(std::size_t index, const T& other, mask& active) {
    density_->set_trial_discrete(index, other);
    std::vector<ranked_coordinate> ranked;
    std::vector<std::size_t> unfitted;  // the density may be zero until another coordinate has moved
    T total_distance = 0;
    for (const std::size_t coordinate : movable_) {
      const conditional_fit<T>& before = baseline_[coordinate];
      density_->set_trial_coordinate(coordinate, before.mode);
      const conditional_fit<T> after = fit_alone(coordinate, before.sd, active);
      const T distance = compute_distance(before, after);
      if (!any(distance > omitted_distance / static_cast<double>(movable_.size()))) {
        if (any(active & before.is_converged() & !after.is_converged())) unfitted.push_back(coordinate);
        continue;
      }
      total_distance += distance;
      const T log_mass_ratio = after.log_density - before.log_density + log(after.sd / before.sd);
      ranked.push_back(
          {compute_mean(log_mass_ratio, before.is_converged() & after.is_converged()), coordinate});
    }
    active &= total_distance > pinning_distance;
    sort_descending(ranked);
    std::vector<std::size_t> candidates(ranked.size());
    std::ranges::transform(ranked, candidates.begin(), &ranked_coordinate::coordinate);
    candidates.append_range(unfitted);
    return candidates;
  }

  /// Drops the candidates whose conditionals at the two modes are alike. They depended on the scalar only
  /// while another had not followed it, like a scale that a coefficient outside its spike would inflate.
  static void drop_weak(std::vector<std::size_t>& candidates, const fit_array& before, const fit_array& after,
                        const mask& active) {
    std::vector<ranked_coordinate> ranked;
    ranked.reserve(candidates.size());
    for (const std::size_t coordinate : candidates)
      ranked.push_back(
          {compute_mean(compute_distance(before[coordinate], after[coordinate]), active), coordinate});
    sort_descending(ranked);
    double omitted = 0;
    for (const ranked_coordinate& each : std::views::reverse(ranked)) {
      omitted += each.key;
      if (omitted < omitted_distance) std::erase(candidates, each.coordinate);
    }
  }

  /// Whether `others` can follow `coordinate` over `displacement` at almost no loss of density, with the
  /// scalar at `value`. The location of a spike is such a coordinate, and the move must hold it still as an
  /// anchor.
  bool is_collinear(std::size_t coordinate, std::span<const std::size_t> others, std::size_t index,
                    const T& value, const T& displacement, const mask& active) {
    T held_curvature = 0;
    T profile_curvature = 0;
    for (const int side : {-1, 0, 1}) {
      mode_search<T> search = begin_search(index, value);
      density_->set_trial_coordinate(coordinate,
                                     density_->get_coordinate(coordinate) + (side * displacement));
      const double weight = side == 0 ? 2 : -1;
      held_curvature += weight * density_->evaluate_search_point(active);
      search.sweep(*density_, others, active);
      profile_curvature += weight * density_->evaluate_search_point(active);
    }
    const mask is_followed = abs(profile_curvature) < 0.05 * abs(held_curvature);
    return compute_mean(select(is_followed, T(1), T(0)), active) > 0.5;
  }

  void drop_collinear(std::vector<std::size_t>& coordinates, std::size_t index, const T& other,
                      const fit_array& before, const fit_array& after, const mask& active) {
    // Only coordinates in a spike count as followers: a noise scale could absorb any displacement.
    std::vector<std::size_t> in_spike = coordinates;
    std::erase_if(in_spike, [&](std::size_t coordinate) {
      return compute_mean(compute_scale_distance(before[coordinate], after[coordinate]), active) <
             pinning_distance;
    });
    if (in_spike.size() > max_collinearity_size) return;
    for (std::size_t i = in_spike.size(); i-- > 0 && in_spike.size() > 1;) {
      const std::size_t coordinate = in_spike[i];
      std::vector<std::size_t> others = in_spike;
      std::erase(others, coordinate);
      const T narrower =
          select(before[coordinate].sd < after[coordinate].sd, density_->get_discrete(index), other);
      if (!is_collinear(coordinate, others, index, narrower, max(before[coordinate].sd, after[coordinate].sd),
                        active))
        continue;
      in_spike = std::move(others);
      std::erase(coordinates, coordinate);
    }
  }

  void probe_value(std::size_t discrete, std::size_t index, const T& other, mask active) {
    std::vector<std::size_t> candidates = find_candidates(index, other, active);
    if (!any(active)) return;
    const fit_array before = fit_at_mode(index, density_->get_discrete(index), candidates, active);
    const fit_array after = fit_at_mode(index, other, candidates, active);
    T log_odds = after[candidates.back()].log_density - before[candidates.back()].log_density;
    T scale_distance = 0;
    for (const std::size_t coordinate : candidates) {
      log_odds += log(after[coordinate].sd / before[coordinate].sd);
      scale_distance = max(scale_distance, compute_scale_distance(before[coordinate], after[coordinate]));
    }
    // A spike gets its move whatever the odds, which can change with the other indicators.
    active &= (log_odds > min_log_odds) | (scale_distance > pinning_distance);
    if (!any(active)) return;

    drop_weak(candidates, before, after, active);
    for (const std::size_t coordinate : candidates) {
      record_sd(coordinate, after[coordinate], active);
      if (any(active & (compute_distance(before[coordinate], after[coordinate]) > pinning_distance)))
        plan_->coordinates[coordinate].is_pinned = 1;
    }
    drop_collinear(candidates, index, other, before, after, active);
    for (const std::size_t coordinate : candidates) plan_->add_to_move(discrete, coordinate);
  }

  mask live_;
  Density* density_;
  joint_plan* plan_;
  std::span<const std::size_t> movable_;
  fit_array baseline_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
