// Looks for a coordinate along which the density does not decay, so that it cannot be normalised. Chains can
// converge on a local mode beside such a tail and never enter it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <mixwell/target/view/point_evaluator.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// One direction along one unconstrained coordinate, evaluated at distances that grow geometrically.
class tail_probe {
 public:
  std::size_t coordinate = 0;
  double offset = 0;  ///< from the chain's position, of the next point
  bool is_flat = false;

  tail_probe() = default;
  /// `spread` is that of the chains, with the sign of the direction. A transformed coordinate is a logarithm
  /// or a logit, so its distances have no unit, and they grow slowly to spare the user's function extreme
  /// values.
  tail_probe(std::size_t index, double position, double spread, bool is_transformed)
      : coordinate(index),
        // The range of eight chains is near 2.5 sd, so a normal's probe ends at its first point.
        offset(is_transformed ? std::copysign(1.0, spread) : 16 * spread),
        growth_(is_transformed ? 2 : 4),
        min_distance_(is_transformed ? 8 : 256 * std::abs(offset)),
        max_distance_(is_transformed ? 700 : 1e12 * std::abs(offset)),
        tail_distance_(is_transformed ? std::max(1.0, -position * offset) : std::abs(offset)) {}

  /// Takes the fall in log density from the chain's position to `offset`, and returns whether to go on. A
  /// density that has fallen by `max_fall` counts as zero.
  bool record_fall(double fall, double max_fall) {
    // Overflow or rounding ended the probe, so `is_flat` keeps its last value.
    if (std::isnan(fall) || fall == -infinity) return false;
    const double increment = fall - fall_;
    // The mass beyond the distance r is finite only if the density falls faster than 1 / r. An exponential
    // tail does in the end, however small its rate, and shows that by increments that grow.
    const bool is_accelerating = increment > min_increment && increment > 1.5 * increment_;
    const bool decays = is_accelerating || increment > 1.05 * std::log(growth_);
    const bool is_in_tail = std::abs(offset) >= growth_ * tail_distance_;
    is_flat = is_in_tail && fall < max_fall && !decays;
    const bool decays_steadily = decays && std::abs(offset) >= min_distance_ && increment > 0.9 * increment_;
    fall_ = fall;
    increment_ = increment;
    offset *= growth_;
    return fall < max_fall && !decays_steadily && std::abs(offset) <= max_distance_;
  }

 private:
  /// Above the rounding error of a log density up to 1e9.
  static constexpr double min_increment = 1e-6;

  double growth_ = 0, min_distance_ = 0, max_distance_ = 0;
  double tail_distance_ = 0;  // to the first point, or past the origin of a transformed coordinate
  double fall_ = 0, increment_ = 0;
};

/// Runs `probes` from `point` to their ends, and returns those that found a flat tail.
[[nodiscard, gnu::cold]] inline std::vector<tail_probe> find_flat_tails(point_evaluator& evaluator,
                                                                        std::span<const double> point,
                                                                        double log_density,
                                                                        std::vector<tail_probe> probes,
                                                                        double max_fall) {
  std::vector<tail_probe> flat;
  while (!probes.empty()) {
    const auto values = evaluator.evaluate(point, probes.size(), [&](std::size_t k, std::span<double> x) {
      x[probes[k].coordinate] += probes[k].offset;
    });
    std::size_t active_count = 0;
    for (std::size_t k = 0; k < probes.size(); ++k) {
      if (probes[k].record_fall(log_density - values[k], max_fall)) {
        probes[active_count++] = probes[k];
      } else if (probes[k].is_flat) {
        flat.push_back(probes[k]);
      }
    }
    probes.resize(active_count);
  }
  return flat;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
