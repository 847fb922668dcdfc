// Vectors in increasing order.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string>

#include <mixwell/target/parameter.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

/// The first element lies in the range `First`, and the coordinates after it are the logs of the gaps.
template <class First>
struct increasing {
  static constexpr bool joint = true;
  static constexpr std::size_t free_size(std::size_t size) { return size; }

  template <number T>
  static T constrain(std::span<const T> free, std::span<T> values) {
    T log_jacobian = 0;
    values[0] = First::to_value(free[0], log_jacobian);
    for (std::size_t i = 1; i < values.size(); ++i)
      values[i] = values[i - 1] + positive_line::to_value(free[i], log_jacobian);
    return log_jacobian;
  }
  template <number T>
  static void unconstrain(std::span<const T> values, std::span<T> free) {
    free[0] = First::to_free(values[0]);
    for (std::size_t i = 1; i < values.size(); ++i) free[i] = log(values[i] - values[i - 1]);
  }
  template <number T>
  static void pull_back(std::span<const T> free, std::span<const T> values, std::span<const T> by_values,
                        std::span<T> by_free) {
    T later = 0;
    for (std::size_t i = values.size() - 1; i > 0; --i) {
      later += by_values[i];
      by_free[i] = fma(later, values[i] - values[i - 1], 1);
    }
    by_free[0] = First::pull_back(free[0], values[0], later + by_values[0]);
  }
  template <lane_number T>
  [[nodiscard]] static auto contains(std::span<const T> values) {
    auto inside = First::contains(values[0]) & isfinite(values.back());
    for (std::size_t i = 1; i < values.size(); ++i) inside &= values[i] > values[i - 1];
    return inside;
  }
  static std::string describe(std::size_t /*element*/) {
    return First::describe() + " and strictly increasing";
  }
};

}  // namespace detail

/// A vector whose elements strictly increase. Its size comes last, or as in `ordered<3>(name)`.
template <int... Fixed>
[[nodiscard]] auto ordered(const std::string& name, std::integral auto... size) {
  return detail::declare(name, detail::increasing<detail::real_line>{},
                         detail::vector_shape_of<Fixed...>(name, size...));
}

/// The same, above zero.
template <int... Fixed>
[[nodiscard]] auto positive_ordered(const std::string& name, std::integral auto... size) {
  return detail::declare(name, detail::increasing<detail::positive_line>{},
                         detail::vector_shape_of<Fixed...>(name, size...));
}

}  // namespace mixwell::inline MIXWELL_ABI
