// Makes random starts independent of the units of the data. The coefficient of a covariate near 1e9 must
// start near 1e-9: at 1 the density overflows, or is so flat or so steep that no kernel finds its way back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/function_ref.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The origin of the unconstrained scale is the one point that no change of a covariate's units moves, so it
/// is the reference. Dispersed starts are what reveals several modes, so a start is changed only if its log
/// density is far below the origin's, and then only in the coordinates that cause this. Lanes are
/// independent.
template <lane_number T>
class start_contraction {
  using mask = typename T::mask;

 public:
  /// `evaluate(point, log_density)` is called last with the final `point`.
  start_contraction(std::span<T> point, const mask& active, function_ref<const T*, T&> evaluate)
      : point_(point), trial_(point.size()), evaluate_(evaluate), active_(active) {}

  [[gnu::cold, gnu::noinline]] void run() {
    // Most starts pass whatever the origin's density is, and are spared a call at that special point.
    active_ = find_falls(point_.data(), max_total_fall);
    if (!any(active_)) return;
    evaluate_(trial_.data(), origin_);
    // A log likelihood at the origin is of the order of the number of rows, so this unit suits any number.
    fall_unit_ = abs(origin_) + min_fall_unit;
    active_ &= isfinite(origin_);
    active_ = find_falls(point_.data(), max_total_fall);
    if (!any(active_)) return;
    active_ &= !find_other_basins();
    contract_range(0, point_.size(), active_);
    // Coordinates that are harmless alone can overflow together.
    for (int round = 0; any(active_ = find_falls(point_.data(), max_total_fall)) && round < max_rounds;
         ++round) {
      for (T& each : point_) each = select(active_, each / 2, each);
    }
  }

 private:
  static constexpr double min_fall_unit = 100;
  /// In fall units. A linear predictor of about 100 in a logistic regression, or 7 in a Poisson one, exceeds
  /// it.
  static constexpr double max_total_fall = 100;
  /// In fall units. It keeps the starts for modes with an sd down to about 1e-4.
  static constexpr double max_basin_fall = 1e7;
  static constexpr double contraction_factor = 8;
  /// Enough for covariates up to 1e21.
  static constexpr int max_rounds = 24;

  /// The active lanes in which the log density at `point` is not finite, or below the origin's by `max_fall`.
  [[nodiscard]] mask find_falls(const T* point, double max_fall) const {
    T log_density = 0;
    evaluate_(point, log_density);
    return active_ & !(isfinite(log_density) & (origin_ - log_density < max_fall * fall_unit_));
  }

  /// The lanes whose log density is not concave on the way from the origin, as it is in a generalised linear
  /// model. They may lie in the basin of another mode, so they stay unless their fall is beyond all reason.
  [[nodiscard]] mask find_other_basins() {
    constexpr int interval_count = 8;
    T previous = origin_;
    T previous_rise = infinity;
    mask is_convex(false);
    for (int k = 1; k <= interval_count; ++k) {
      for (std::size_t i = 0; i < point_.size(); ++i)
        trial_[i] = point_[i] * (static_cast<double>(k) / interval_count);
      T log_density = 0;
      evaluate_(trial_.data(), log_density);
      const T rise = log_density - previous;
      is_convex |= rise > previous_rise + fall_unit_;
      previous = log_density;
      previous_rise = rise;
    }
    std::fill(trial_.begin(), trial_.end(), T(0));
    return is_convex & (origin_ - previous < max_basin_fall * fall_unit_);
  }

  /// Bisects, so that k such coordinates among d take about k log d evaluations.
  void contract_range(std::size_t first, std::size_t end, const mask& lanes) {
    std::copy(point_.data() + first, point_.data() + end, trial_.data() + first);
    mask falls = lanes & find_falls(trial_.data(), 1);
    if (end - first == 1) {
      for (int round = 0; any(falls) && round < max_rounds; ++round) {
        trial_[first] = select(falls, trial_[first] / contraction_factor, trial_[first]);
        falls &= find_falls(trial_.data(), 1);
      }
      // A fall that no contraction removes is a jump at the origin, and not a matter of units.
      point_[first] = select(falls, point_[first], trial_[first]);
    }
    std::fill(trial_.data() + first, trial_.data() + end, T(0));
    if (end - first == 1 || !any(falls)) return;
    contract_range(first, (first + end) / 2, falls);
    contract_range((first + end) / 2, end, falls);
  }

  std::span<T> point_;
  heap_array<T> trial_;  // zero outside the range that is being tested
  function_ref<const T*, T&> evaluate_;
  mask active_;
  T origin_ = 0, fall_unit_ = min_fall_unit;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
