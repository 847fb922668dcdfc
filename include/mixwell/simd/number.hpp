// What all number types share: `double`, lanes, and derivative types over either.
#pragma once

#include <concepts>
#include <limits>
#include <type_traits>

#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Specialise as true for a class that stands in for `double`. It then has limits and works in Eigen.
template <class T>
inline constexpr bool enable_number = lane_number<T>;

template <class T>
concept class_number = enable_number<T>;

/// What densities, transforms and distributions are written over.
template <class T>
concept number = arithmetic<T> || class_number<T>;

/// The type of arithmetic between `Numbers`, with integers promoted.
template <number... Numbers>
using common_number = std::common_type_t<double, Numbers...>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

}  // namespace mixwell::inline MIXWELL_ABI

// Left unspecialised, `infinity()` would be 0.
template <mixwell::class_number T>
struct std::numeric_limits<T> : std::numeric_limits<double> {
  static T min() { return std::numeric_limits<double>::min(); }
  static T max() { return std::numeric_limits<double>::max(); }
  static T lowest() { return std::numeric_limits<double>::lowest(); }
  static T epsilon() { return std::numeric_limits<double>::epsilon(); }
  static T infinity() { return mixwell::infinity; }
  static T quiet_NaN() { return mixwell::not_a_number; }  // NOLINT(readability-identifier-naming)
};
