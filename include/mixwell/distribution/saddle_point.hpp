// Gamma and beta densities as a deviance plus Stirling's error, in which no large terms cancel (Loader 2000,
// "Fast and accurate computation of binomial probabilities"). `T` is `double` or `fallback_number`.
#pragma once

#include <array>
#include <cmath>

#include <mixwell/distribution/ratios.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Above this shape or count, densities take the saddle-point form. At it, the plain terms of size
/// n log n = 1.6e8 cancel with an absolute error near 1e-7.
inline constexpr double max_plain_shape = 1e7;

/// `term` where `shape` is at most `max_plain_shape`, and 0 where a fallback supplies it.
[[nodiscard, gnu::always_inline]] inline auto omit_if_large(const auto& shape, const auto& term) {
  return select(shape > max_plain_shape, 0.0, term);
}

/// log Γ(a) - (a - 1/2) log a + a - log √(2π).
template <class T>
[[nodiscard, gnu::noinline]] T compute_stirling_error(const T& a) {
  const double x = value_of(a);
  if (x < 30) return lgamma(a) - ((a - 0.5) * log(a)) + a - (0.5 * log_two_pi);
  const double step = 1 / (x * x);
  return attach_derivatives(polynomial(step, std::array{1. / 12, -1. / 360, 1. / 1260, -1. / 1680}) / x,
                            by(a, step * polynomial(step, std::array{-1. / 12, 1. / 120, -1. / 252})));
}

/// factor (e^x - 1), also where e^x alone overflows.
template <class T>
[[nodiscard, gnu::noinline]] T scale_expm1(const T& factor, const T& x) {
  return x > 700 ? exp(x + log(factor)) : factor * expm1(x);
}

/// factor (e^x - 1 - x), with full relative accuracy near x = 0.
template <class T>
[[nodiscard, gnu::noinline]] T scale_exp_remainder(const T& factor, const T& x) {
  if (x > 700) return scale_expm1(factor, x);
  constexpr std::array series{1. / 2,    1. / 6,     1. / 24,     1. / 120,     1. / 720,
                              1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800};
  const double t = value_of(x);
  const double slope = std::expm1(t);
  return factor *
         attach_derivatives(std::abs(t) < 0.125 ? t * t * polynomial(t, series) : slope - t, by(x, slope));
}

/// log(p' / p), where p has the log odds `log_odds` and p' has `log_odds + shift`.
template <class T>
[[nodiscard, gnu::noinline]] T compute_log_probability_ratio(const T& log_odds, const T& shift) {
  const T log_complement = -log1p_exp(log_odds);
  const T change = exp(log_complement) * expm1(-shift);
  if (change > -0.5 && change < 1) return -log1p(change);
  return -log_sum_exp(-log1p_exp(-log_odds), log_complement - shift);
}

/// log(y^shape e^-y / Γ(shape)), where y is `ratio` times `factor`.
template <class T>
[[nodiscard, gnu::noinline]] T compute_log_gamma_kernel(const T& shape, const factored_ratio<T>& ratio,
                                                        const T& factor = 1) {
  const double k = value_of(shape);
  const T log_ratio = ratio.get_log(factor, k);
  const double t = value_of(log_ratio);
  // By the chain rule, the derivative by `shape` would be a difference of terms of size e^t.
  return attach_derivatives(-scale_exp_remainder(k, t), by(shape, t), by(log_ratio, -scale_expm1(k, t))) +
         (0.5 * (log(shape) - log_two_pi)) - compute_stirling_error(shape);
}

/// log(p^a (1 - p)^b / B(a, b)), where p / (1 - p) is `odds`.
template <class T>
[[nodiscard, gnu::noinline]] T compute_log_beta_kernel(const T& a, const T& b,
                                                       const factored_ratio<T>& odds) {
  const double first = value_of(a);
  const double second = value_of(b);
  const T shift = odds.get_log(second, first);
  const double log_odds = compute_log_cross_ratio(first, 1, second, 1);
  const double s = compute_log_probability_ratio(log_odds, value_of(shift));
  const double t = compute_log_probability_ratio(-log_odds, -value_of(shift));
  const double slope = first < second ? -scale_expm1(first, s) : scale_expm1(second, t);
  return attach_derivatives(-scale_exp_remainder(first, s) - scale_exp_remainder(second, t), by(a, s),
                            by(b, t), by(shift, slope)) +
         (0.5 * (log(a) + log(b) - log(a + b) - log_two_pi)) + compute_stirling_error<T>(a + b) -
         compute_stirling_error(a) - compute_stirling_error(b);
}

/// log Γ(end) - log Γ(start) - offset log(start). `offset` is `end - start`; rounding may lose any one of
/// the three, so the caller supplies all.
template <class T>
[[nodiscard, gnu::noinline]] T compute_lgamma_remainder(const T& start, const T& offset, const T& end) {
  const T log_ratio =
      abs(offset) < 0.5 * start ? log1p(offset / start) : factored_ratio<T>{end, start}.get_log();
  return scale_exp_remainder<T>(end, -log_ratio) - (0.5 * log_ratio) + compute_stirling_error(end) -
         compute_stirling_error(start);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
