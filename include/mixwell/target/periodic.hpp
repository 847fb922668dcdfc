// Angles, and other numbers whose range wraps around.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <numbers>
#include <span>
#include <string>

#include <mixwell/simd/special_math.hpp>
#include <mixwell/target/parameter.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

/// Each value is the direction of a point in the plane, so that a chain crosses the seam like any other
/// place. The point's radius has a lognormal density of its own, which makes the whole proper. It is part of
/// the state: setting it afresh at each change of scale would bias the direction.
class circle {
 public:
  circle(const std::string& name, double low, double high)
      : low_(low), high_(high), per_radian_((high - low) / (2 * std::numbers::pi)) {
    require(low < high && std::isfinite(high - low), name,
            ": a period must be finite, with the lower end first, got ", low, " and ", high);
  }

  static constexpr std::size_t free_size(std::size_t size) { return 2 * size; }

  template <number T>
  [[nodiscard]] T constrain(std::span<const T> free, std::span<T> values) const {
    T log_jacobian = static_cast<double>(values.size()) * log_constant_;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const T angle = atan2(free[(2 * i) + 1], free[2 * i]);
      values[i] = min(max(fma(angle, per_radian_, middle()), low_), high_);
      const T log_square = log(squared_radius(free, i));
      log_jacobian -= log_square * fma(log_square, precision / 8, 1);
    }
    return log_jacobian;
  }
  template <number T>
  void unconstrain(std::span<const T> values, std::span<T> free) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const T squared = squared_radius<T>(free, i);
      const T radius = select(isfinite(log(squared)), sqrt(squared), 1.0);
      const T angle = (values[i] - middle()) / per_radian_;
      free[2 * i] = radius * cos(angle);
      free[(2 * i) + 1] = radius * sin(angle);
    }
  }
  template <number T>
  void pull_back(std::span<const T> free, std::span<const T> /*values*/, std::span<const T> by_values,
                 std::span<T> by_free) const {
    for (std::size_t i = 0; i < by_values.size(); ++i) {
      const T squared = squared_radius(free, i);
      const T around = by_values[i] * per_radian_ / squared;
      const T inward = fma(log(squared), precision / 2, 2) / squared;
      by_free[2 * i] = -(around * free[(2 * i) + 1]) - (inward * free[2 * i]);
      by_free[(2 * i) + 1] = (around * free[2 * i]) - (inward * free[(2 * i) + 1]);
    }
  }
  template <lane_number T>
  [[nodiscard]] auto contains(std::span<const T> values) const {
    typename T::mask inside(true);
    for (const T& value : values) inside &= (value >= low_) & (value <= high_);
    return inside;
  }
  [[nodiscard]] std::string describe(std::size_t /*element*/) const {
    return message("between ", low_, " and ", high_);
  }

 private:
  // Of the log radius: the ring is wide enough to go round in a few steps, and keeps clear of the origin.
  static constexpr double precision = 16;

  template <class T>
  static T squared_radius(std::span<const T> free, std::size_t i) {
    return square(free[2 * i]) + square(free[(2 * i) + 1]);
  }
  [[nodiscard]] double middle() const { return (low_ / 2) + (high_ / 2); }

  double low_, high_, per_radian_;
  double log_constant_ = std::log(per_radian_ * std::sqrt(precision / (2 * std::numbers::pi)));
};

}  // namespace detail

/// A number from `low` to `high`, where the two ends are the same point, or a vector or matrix of them.
template <int... Fixed>
[[nodiscard]] auto periodic(const std::string& name, double low, double high, std::integral auto... sizes) {
  return detail::declare(name, detail::circle(name, low, high), detail::shape_of<Fixed...>(name, sizes...));
}

}  // namespace mixwell::inline MIXWELL_ABI
