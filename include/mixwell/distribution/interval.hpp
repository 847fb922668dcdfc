// The probability that a family gives to an interval, as a difference of tail areas, in every lane at once.
#pragma once

#include <concepts>
#include <cstddef>

#include <mixwell/distribution/tails.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// For any x, with no slope outside the support: an infinite bound must not bring NaN into a gradient.
template <class Family, class T, std::same_as<T>... Parameters>
[[nodiscard]] tail_areas<T> tails_anywhere(const T& at, const Parameters&... parameters) {
  using support = support_of<Family>;
  const T x = support::discrete ? T(floor(at)) : at;
  const auto before = support::discrete ? x < support::lowest : x <= support::lowest;
  const auto outside = either(before, x >= support::highest);
  const tail_areas<T> limit{select(before, -infinity, 0.0), select(before, 0.0, -infinity)};
  if (all(outside)) return limit;
  const tail_areas<T> areas = log_tails(Family{}, T(select(outside, not_a_number, x)), parameters...);
  return {select(outside, limit.lower, areas.lower), select(outside, limit.upper, areas.upper)};
}

/// A log probability or term below minus this cancels with an absolute error above 1e-10.
inline constexpr double max_cancelled_magnitude = 1e6;

/// The logarithm of the interval's probability, or NaN where tail areas do not give it, and its derivatives,
/// accurately.
template <class Family, class T, std::same_as<T>... Parameters>
[[nodiscard]] T subtract_tail_areas(T low, T high, const Parameters&... parameters) {
  using support = support_of<Family>;
  const auto is_moderate_bound = [](const T& bound) {
    const auto is_interior = both(bound > support::lowest, bound < support::highest);
    const auto is_tiny = both(support::lowest == 0, bound < 1 / max_moderate_magnitude);
    return !both(is_interior, either(is_tiny, abs(bound) > max_moderate_magnitude));
  };
  const auto is_moderate = detail::all_of(has_accurate_tails(Family{}, value_of(parameters)...),
                                          is_moderate_bound(low), is_moderate_bound(high));
  if (!all(is_moderate)) [[unlikely]] {
    // No expansion is evaluated at an infinite bound.
    low = select(is_moderate, low, -infinity);
    high = select(is_moderate, high, infinity);
  }
  const auto first = tails_anywhere<Family>(support::discrete ? T(ceil(low) - 1) : low, parameters...);
  const auto last = tails_anywhere<Family>(high, parameters...);
  // Measured from the end of the line at which less cancels.
  const auto from_above = first.upper < first.lower;
  const T beyond = select(from_above, last.upper, first.lower);
  const T up_to = select(from_above, first.upper, last.lower);
  const T log_mass = up_to + select(beyond == -infinity, 0.0, log1m_exp(beyond - up_to));
  auto is_accurate =
      detail::all_of(is_moderate, up_to - beyond > 1e-4 * (1 - up_to), log_mass > -max_cancelled_magnitude);
  if constexpr (is_dual<T>) {
    for (const auto& slope : log_mass.slopes) is_accurate = both(is_accurate, isfinite(slope));
  }
  return select(is_accurate, log_mass, not_a_number);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
