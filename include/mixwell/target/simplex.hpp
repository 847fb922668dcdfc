// Probability vectors.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>

#include <mixwell/distribution/domain.hpp>
#include <mixwell/target/parameter.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

/// The softmax of a vector that sums to zero, given in Helmert's orthonormal basis: the isometric log-ratio
/// transform. Unlike stick-breaking, it treats all elements alike.
struct unit_sum {
  static constexpr bool joint = true;
  static constexpr std::size_t free_size(std::size_t size) { return size - 1; }

  template <number T>
  static T constrain(std::span<const T> free, std::span<T> values) {
    T later = 0;
    T largest = 0;
    for (std::size_t i = free.size(); i > 0; --i) {
      const T part = free[i - 1] * basis_scale(i);
      values[i] = later - (static_cast<double>(i) * part);
      largest = max(largest, values[i]);
      later += part;
    }
    values[0] = later;
    largest = max(largest, later);
    T total = 0;
    for (T& value : values) total += value = exp(value - largest);
    const T inverse = 1 / total;
    for (T& value : values) value *= inverse;
    // The determinant is the product of the values, whose logits sum to zero, and the root of their number.
    const auto size = static_cast<double>(values.size());
    return (std::log(size) / 2) - (size * (largest + log(total)));
  }
  template <number T>
  static void unconstrain(std::span<const T> values, std::span<T> free) {
    project(free, [&](std::size_t i) { return log(values[i]); });
  }
  template <number T>
  static void pull_back(std::span<const T> /*free*/, std::span<const T> values, std::span<const T> by_values,
                        std::span<T> by_free) {
    T shift = values.size();
    for (std::size_t i = 0; i < values.size(); ++i) shift += values[i] * by_values[i];
    project(by_free, [&](std::size_t i) { return values[i] * (by_values[i] - shift); });
  }
  template <lane_number T>
  [[nodiscard]] static auto contains(std::span<const T> values) {
    typename T::mask inside(true);
    T total = 0;
    for (const T& value : values) {
      inside &= value > 0;
      total += value;
    }
    return inside & (abs(total - 1) < constraint_slack);
  }
  static std::string describe(std::size_t /*element*/) { return "positive, with a sum of 1"; }

 private:
  static double basis_scale(std::size_t i) { return 1 / std::sqrt(static_cast<double>(i * (i + 1))); }

  /// Basis vector `i` is `i` ones followed by `-i`, scaled to length 1.
  template <class T>
  static void project(std::span<T> coordinates, auto element) {
    T earlier = element(0);
    for (std::size_t i = 1; i <= coordinates.size(); ++i) {
      const T own = element(i);
      coordinates[i - 1] = (earlier - (static_cast<double>(i) * own)) * basis_scale(i);
      earlier += own;
    }
  }
};

}  // namespace detail

/// Positive numbers that sum to 1. The density is over all but one of them, as the Dirichlet's is.
template <int... Fixed>
[[nodiscard]] auto simplex(const std::string& name, std::integral auto... size) {
  const auto shape = detail::vector_shape_of<Fixed...>(name, size...);
  detail::require(shape.size() >= 2, name, ": a simplex needs at least 2 elements");
  return detail::declare(name, detail::unit_sum{}, shape);
}

}  // namespace mixwell::inline MIXWELL_ABI
