// Integer and binary parameters. They are held, and arrive, as whole numbers of the floating-point type.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>

#include <mixwell/target/parameter.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

/// From `lowest` to `highest`, both included. No kernel moves these on the unconstrained scale, which serves
/// only to draw starts.
struct whole_numbers {
  static constexpr bool discrete = true;
  double lowest, highest;

  whole_numbers(const std::string& name, double low, double high) : lowest(low), highest(high) {
    const auto exact = [](double x) {
      return std::isinf(x) || (x == std::floor(x) && std::abs(x) <= largest);
    };
    require(low < high && exact(low) && exact(high), name,
            ": the bounds must be whole numbers within 2^52 or infinite, the lower first, got ", low, " and ",
            high);
  }

  static constexpr std::size_t free_size(std::size_t size) { return size; }

  /// Spreads (-2, 2) over a finite range, and otherwise counts from the finite end or from 0.
  template <number T>
  [[nodiscard]] T constrain(std::span<const T> free, std::span<T> values) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      T value = free[i];
      if (std::isfinite(highest - lowest)) {
        value = lowest + ((highest - lowest + 1) * (value + 2) / 4);
      } else if (std::isfinite(lowest) || std::isfinite(highest)) {
        value = std::isfinite(lowest) ? lowest + abs(value) : highest + 1 - abs(value);
      }
      values[i] = min(max(floor(value), lowest), highest);
    }
    return 0;
  }
  template <number T>
  static void unconstrain(std::span<const T> /*values*/, std::span<T> /*free*/) {}
  template <number T>
  static void pull_back(std::span<const T> /*free*/, std::span<const T> /*values*/,
                        std::span<const T> /*by_values*/, std::span<T> /*by_free*/) {}

  template <lane_number T>
  [[nodiscard]] auto contains(std::span<const T> values) const {
    typename T::mask inside(true);
    for (const T& value : values)
      inside &= (value >= lowest) & (value <= highest) & (abs(value) <= largest) & (value == floor(value));
    return inside;
  }
  [[nodiscard]] std::string describe(std::size_t /*element*/) const {
    return message("a whole number from ", lowest, " to ", highest);
  }

 private:
  static constexpr double largest = 0x1p52;
};

}  // namespace detail

/// A whole number from `low` to `high`, either of which may be infinite, or a vector or matrix of them.
template <int... Fixed>
[[nodiscard]] auto integer(const std::string& name, double low, double high, std::integral auto... sizes) {
  return detail::declare(name, detail::whole_numbers(name, low, high),
                         detail::shape_of<Fixed...>(name, sizes...));
}

/// 0 or 1, or a vector or matrix of them.
template <int... Fixed>
[[nodiscard]] auto binary(const std::string& name, std::integral auto... sizes) {
  return integer<Fixed...>(name, 0, 1, sizes...);
}

}  // namespace mixwell::inline MIXWELL_ABI
