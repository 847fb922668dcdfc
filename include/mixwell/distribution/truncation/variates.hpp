// Variates of a family that is restricted to an interval.
#pragma once

#include <concepts>
#include <cstddef>

#include <mixwell/distribution/truncation/restricted.hpp>
#include <mixwell/distribution/uniform.hpp>
#include <mixwell/random/truncated_normal.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Whether the parameters are valid, and the bounds are in order.
template <class Family>
[[nodiscard]] auto can_restrict(const auto& low, const auto& high, const auto&... parameters) {
  return detail::all_of(low <= high, family_part<Family, 1, false>::valid(0.0, parameters...),
                        (parameters >= -infinity)...);
}

/// Replaces the `pending` lanes of `result`, one at a time.
template <class Family, class T, std::same_as<T>... Parameters>
[[nodiscard, gnu::noinline]] T draw_by_inversion(const truth_of<T>& pending, const T& result,
                                                 const T& uniform, const T& low, const T& high,
                                                 const Parameters&... parameters) {
  if constexpr (lane_number<T>) {
    T replaced = result;
    for (std::size_t i = 0; i < T::width; ++i) {
      replaced.set_lane(i, draw_by_inversion<Family>(is_set(pending, i), result.lane(i), uniform.lane(i),
                                                     low.lane(i), high.lane(i), parameters.lane(i)...));
    }
    return replaced;
  } else {
    if (!pending) return result;
    const restricted_family<Family, double> restricted(low, high, parameters...);
    return restricted.has_mass() ? restricted.transform_uniform(uniform) : not_a_number;
  }
}

/// A few plain draws, and inversion for a lane where none fell inside. Both have one distribution.
template <class Family, class T, std::same_as<T>... Parameters>
[[nodiscard]] T truncated_variate(Family /*family*/, basic_generator<T>& random, const T& low, const T& high,
                                  const Parameters&... parameters) {
  T result = not_a_number;
  auto pending = can_restrict<Family>(low, high, parameters...);
  for (int attempt = 0; attempt < 32 && any(pending); ++attempt) {
    const T x = Family::draw(random, parameters...);
    const auto kept = detail::all_of(pending, x >= low, x <= high);
    result = select(kept, x, result);
    pending = both(pending, !kept);
  }
  if (!any(pending)) return result;
  return draw_by_inversion<Family>(pending, result, random.uniform(), low, high, parameters...);
}

template <class T>
[[nodiscard]] T truncated_variate(normal_family /*family*/, basic_generator<T>& random, const T& low,
                                  const T& high, const T& mean, const T& sd) {
  const T inverse = 1 / sd;
  const T start = (low - mean) * inverse;
  const T end = (high - mean) * inverse;
  const T result = min(max(fma(sd, truncated_normal_variate(start, end, random), mean), low), high);
  // Standardised values are rounded to 1e-16 of their distance from 0, which must be far below their spread.
  const T distance = max(max(start, -end), 1.0);
  const auto is_rounded = either(distance > 1e4, end - start < 1e-8 * distance);
  if (!any(is_rounded)) [[likely]] {
    return result;
  }
  return draw_by_inversion<normal_family>(both(is_rounded, can_restrict<normal_family>(low, high, mean, sd)),
                                          result, random.uniform(), low, high, mean, sd);
}

template <class T>
[[nodiscard]] T truncated_variate(uniform_family /*family*/, basic_generator<T>& random, const T& low,
                                  const T& high, const T& first, const T& last) {
  const T start = max(first, low);
  const T end = min(last, high);
  return select(start < end, uniform_family::draw(random, start, end), not_a_number);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
