// Binomial and Poisson variates, in every lane at once.
//
// Both count the points of a process that fall below a mark. Drawing the point that is expected at the mark
// leaves about the square root of the count undecided (Devroye 1986, chapter X), so a few such steps bring
// any mean down to where inversion is quick, and no large terms ever cancel.
#pragma once

#include <type_traits>

#include <mixwell/random/gamma.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

inline constexpr double largest_searched_mean = 24;

/// Inversion by counting up from 0, which has probability `mass`. `ratio(k)` is P(k + 1) / P(k).
template <class T>
[[nodiscard]] T count_up(T mass, auto ratio, basic_generator<T>& random) {
  T rest = random.uniform();
  T count = 0;
  for (double k = 0;; ++k) {  // NOLINT(cert-flp30-c, clang-analyzer-security.FloatLoopCounter)
    rest -= mass;
    mass *= ratio(k);
    // Rounding may leave a sliver of `rest` that the masses never use up.
    const auto further = both(rest > 0, mass > 1e-18);
    if (!any(further)) return count;
    count = select(further, k + 1, count);
  }
}

}  // namespace detail

/// Parameters out of range give NaN.
template <class T>
[[nodiscard]] T binomial_variate(std::type_identity_t<T> trials, std::type_identity_t<T> chance,
                                 basic_generator<T>& random) {
  const auto valid =
      detail::all_of(trials >= 0, trials < infinity, trials == floor(trials), chance >= 0, chance <= 1);
  trials = select(valid, trials, 0.0);
  chance = select(valid, chance, 0.0);
  // The result is always `known + sign * binomial(trials, chance)`.
  T known = select(valid, 0.0, not_a_number);
  T sign = 1;
  for (;;) {
    const auto mirrored = chance > 0.5;
    known += select(mirrored, sign * trials, 0.0);
    sign = select(mirrored, -sign, sign);
    chance = min(chance, 1 - chance);
    const auto large = trials * chance > detail::largest_searched_mean;
    if (!any(large)) break;
    const T rank = select(large, floor(trials * chance), 1.0);
    const T point = beta_variate(rank, select(large, trials - rank + 1, 1.0), random);
    const auto passed = point <= chance;
    known += select(detail::both(large, passed), sign * rank, 0.0);
    trials = select(large, select(passed, trials - rank, rank - 1), trials);
    chance = select(large, select(passed, (chance - point) / (1 - point), chance / point), chance);
  }
  const T odds = chance / (1 - chance);
  const auto ratio = [&](double k) { return odds * (trials - k) * (1 / (k + 1)); };
  return known + (sign * detail::count_up<T>(exp(trials * log1p(-chance)), ratio, random));
}

/// A rate that is negative or not finite gives NaN.
template <class T>
[[nodiscard]] T poisson_variate(std::type_identity_t<T> rate, basic_generator<T>& random) {
  const auto valid = detail::both(rate >= 0, rate < infinity);
  rate = select(valid, rate, 0.0);
  T known = select(valid, 0.0, not_a_number);
  while (any(rate > detail::largest_searched_mean)) {
    const auto large = rate > detail::largest_searched_mean;
    const T rank = select(large, floor(rate), 1.0);
    const T point = gamma_variate(rank, random);
    const auto passed = point <= rate;
    const auto beyond = detail::both(large, !passed);
    known += select(detail::both(large, passed), rank, 0.0);
    if (any(beyond))
      known += binomial_variate<T>(select(beyond, rank - 1, 0.0), min(rate / point, 1.0), random);
    rate = select(large, max(rate - point, 0.0), rate);
  }
  return known + detail::count_up<T>(exp(-rate), [&](double k) { return rate * (1 / (k + 1)); }, random);
}

}  // namespace mixwell::inline MIXWELL_ABI
