// Pieces of log densities that lose their digits, or become NaN, when written the obvious way.
#pragma once

#include <mixwell/simd/special_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline constexpr double log_pi = 1.1447298858494002;
inline constexpr double log_two_pi = 1.8378770664093456;

/// `power * logarithm`, where 0 log 0 is 0. It hides a NaN in either, so test those elsewhere.
[[nodiscard, gnu::always_inline]] inline auto log_power(const auto& power, const auto& logarithm) {
  const auto product = power * logarithm;
  return select(product >= -infinity, product, 0.0);
}

/// log Γ(a + n) - log Γ(a), for a > 0 and n >= 0. For large a, Stirling's series is subtracted term by term.
[[nodiscard]] auto log_rising(const auto& a, const auto& n) {
  auto result = lgamma(a + n) - lgamma(a);
  if (any(a > 200)) {
    const auto rest = [](const auto& inverse) {
      return inverse * ((1. / 12) - (square(inverse) * (1. / 360)));
    };
    result = select(a > 200,
                    ((a - 0.5) * log1p(n / a)) + (n * (log(a + n) - 1)) + (rest(1 / (a + n)) - rest(1 / a)),
                    result);
  }
  return result;
}

/// log B(a, b).
[[nodiscard]] auto log_beta(const auto& a, const auto& b) {
  const auto smaller = select(a < b, a, b);
  return lgamma(smaller) - log_rising(select(a < b, b, a), smaller);
}

[[nodiscard]] auto log_choose(const auto& n, const auto& k) {
  const auto fewer = min(k, n - k);
  return log_rising(n - fewer + 1, fewer) - lgamma(fewer + 1);
}

/// log(1 - e^x) for x <= 0 (Mächler 2012).
[[nodiscard]] auto log1m_exp(const auto& x) {
  return select(x > -std::numbers::ln2, log(-expm1(x)), log1p(-exp(x)));
}

/// log(I₀(x) e^-x) for x >= 0, by the power series or the asymptotic one (Abramowitz and
/// Stegun 9.6.12, 9.7.1).
template <class T>
[[nodiscard]] T log_scaled_bessel_i0(const T& x) {
  const auto small = x < 20;
  T result = 0;
  if (any(small)) {
    const T step = 0.25 * square(x);
    T sum = 1;
    for (int k = 36; k > 0; --k) sum = 1 + (sum * (step * (1. / (k * k))));
    result = log(sum) - x;
  }
  if (!all(small)) {
    const T step = 0.125 / x;
    T sum = 1;
    for (int k = 22; k > 0; --k) sum = 1 + (sum * (step * (square((2 * k) - 1) / k)));
    result = select(small, result, log(sum) - (0.5 * (log(x) + log_two_pi)));
  }
  return result;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
