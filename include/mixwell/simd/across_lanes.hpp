// The few things that are done across the lanes of a number, and not in each.
#pragma once

#include <cstddef>

#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The sum of the first `count` lanes, in their order.
template <lane_number T>
[[nodiscard, gnu::always_inline]] inline double sum_of_lanes(const T& x, std::size_t count = T::width) {
  double sum = count > 0 ? x.lane(0) : 0;
  for (std::size_t lane = 1; lane < count; ++lane) sum += x.lane(lane);
  return sum;
}

/// A custom state's number is a `double`, which is one lane.
[[nodiscard]] inline double sum_of_lanes(double x, std::size_t count) { return count > 0 ? x : 0; }

/// The lowest lane that is set. There must be one.
template <class Register, std::size_t... I>
[[nodiscard]] std::size_t first_lane(const basic_mask<Register, I...>& mask) {
  std::size_t lane = 0;
  while (!is_set(mask, lane)) ++lane;
  return lane;
}

template <lane_number T>
void swap_lanes(T& x, std::size_t lane, T& other, std::size_t other_lane) {
  const double kept = x.lane(lane);
  x.set_lane(lane, other.lane(other_lane));
  other.set_lane(other_lane, kept);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
