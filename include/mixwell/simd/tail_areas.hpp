// The normal distribution function and the incomplete gamma and beta functions, as logarithms of both tails.
//
// They are written in terms of other functions, so a derivative type differentiates them by every argument.
#pragma once

#include <numbers>

#include <mixwell/simd/log_terms.hpp>
#include <mixwell/simd/logic.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// log P(X <= x) and log P(X > x).
template <class T>
struct tail_areas {
  T lower;
  T upper;
};

/// Both tails from the one that is known accurately.
template <class T>
[[nodiscard]] tail_areas<T> from_tail(const truth_of<T>& is_lower, const T& log_area) {
  const T rest = log1m_exp(log_area);
  return {select(is_lower, log_area, rest), select(is_lower, rest, log_area)};
}

template <class T>
[[nodiscard]] tail_areas<T> mirrored(const tail_areas<T>& areas) {
  return {areas.upper, areas.lower};
}

/// Unlike `abs`, it has a slope at 0, on the side that `x < 0` puts it.
template <class T>
[[nodiscard]] T distance_from_zero(const T& x) {
  return select(x < 0, -x, x);
}

template <class T>
[[nodiscard]] tail_areas<T> normal_tails(const T& z) {
  const T distance = distance_from_zero(z);
  T log_area = log(0.5 * erfc(min(distance, 10.0) * (std::numbers::sqrt2 / 2)));
  if (any(distance >= 10)) {
    // Abramowitz and Stegun 26.2.12, from where the vector `erfc` starts to lose digits.
    const T step = 1 / square(distance);
    T sum = 1;
    for (int odd = 39; odd > 0; odd -= 2) sum = 1 - (odd * step * sum);
    log_area =
        select(distance >= 10, log(sum / distance) - (0.5 * (square(distance) + log_two_pi)), log_area);
  }
  return from_tail(z < 0, log_area);
}

/// Both expansions take some sqrt(shape) steps near the mean. Past this many, the result is NaN.
inline constexpr int most_expansion_steps = 1'000'000;

/// One level of a continued fraction: `factor * weight / (denominator + ...)`.
template <class T>
struct fraction_level {
  T factor;  ///< may pass through 0
  T weight;
  T denominator;
};

/// 1 / (first + level(1)), by Steed's method. A factor of 0 ends the fraction but not its derivative, so
/// convergence is judged as if no factor were smaller than 1.
template <class T>
[[nodiscard]] T continued_fraction(const truth_of<T>& wanted, const T& first, auto level) {
  T ratio = 1 / first;
  T change = ratio;
  T sum = ratio;
  T size = abs(ratio);
  auto pending = wanted;
  for (int n = 1; n < most_expansion_steps && any(pending); ++n) {
    const fraction_level<T> next = level(static_cast<double>(n));
    const T weight = next.weight * ratio;
    ratio = 1 / (next.denominator + (next.factor * weight));
    change = change * -(next.factor * weight * ratio);
    sum = select(pending, sum + change, sum);
    const T earlier_size = size;
    size = size * max(abs(next.factor), 1.0) * abs(weight * ratio);
    pending = both(pending, size + earlier_size > 1e-16 * abs(sum));
  }
  return select(pending, not_a_number, sum);
}

/// Of gamma(shape, 1), by the series 8.7.1 and the fraction 8.9.2 of the NIST DLMF, the latter's even part.
template <class T>
[[nodiscard]] tail_areas<T> gamma_tails(const T& x, const T& shape) {
  const auto valid = both(shape > 0, x >= 0);
  const auto is_lower = x < shape + 1;
  T term = 1 / shape;
  T series = term;
  auto pending = both(valid, is_lower);
  for (int n = 1; n < most_expansion_steps && any(pending); ++n) {
    term = select(pending, term * x / (shape + n), 0.0);
    series = series + term;
    pending = term > 1e-18 * series;
  }
  const T fraction = continued_fraction<T>(both(valid, !is_lower), x + 1 - shape, [&](double n) {
    return fraction_level<T>{shape - n, n, x + ((2 * n) + 1) - shape};
  });
  const T sum = select(either(pending, !valid), not_a_number, select(is_lower, series, fraction));
  return from_tail<T>(is_lower,
                      select(x == infinity, -infinity, (shape * log(x)) - x - lgamma(shape) + log(sum)));
}

/// Of beta(a, b), by the fraction 8.17.22 of the NIST DLMF. `y` is 1 - x, from a caller who knows it better.
template <class T>
[[nodiscard]] tail_areas<T> beta_tails(const T& x, const T& y, const T& a, const T& b) {
  const auto is_lower = x * (b + 1) < y * (a + 1);
  const T closer = select(is_lower, x, y);
  const T p = select(is_lower, a, b);
  const T q = select(is_lower, b, a);
  const T fraction = continued_fraction<T>(detail::all_of(a > 0, b > 0, x >= 0, y >= 0), 1, [&](double n) {
    const double m = floor(n / 2);
    const T weight = closer / (p + (n - 1));
    if (n == 2 * m) return fraction_level<T>{q - m, weight * (m / (p + n)), 1};
    return fraction_level<T>{-1, (weight * (p + m)) * ((p + q + m) / (p + n)), 1};
  });
  const T log_x = select(y < 0.5, log1p(-y), log(x));
  const T log_y = select(x < 0.5, log1p(-x), log(y));
  return from_tail<T>(is_lower, (a * log_x) + (b * log_y) - log_beta(a, b) + log(fraction / p));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
