// The derivative of every math function, once for all derivative types. Functions that are written over any
// number, such as `max` and `logit`, need no entry.
#pragma once

#include <concepts>
#include <cstdint>
#include <numbers>

#include <mixwell/autodiff/arithmetic.hpp>
#include <mixwell/autodiff/digamma.hpp>

namespace mixwell::inline MIXWELL_ABI {

// clang-format off
template <derivative_number X> [[nodiscard, gnu::always_inline]] inline X square(const X& x) { return chain(x.value * x.value, by(x, 2 * x.value)); }
template <derivative_number X> [[nodiscard, gnu::always_inline]] inline X abs(const X& x) { return chain(abs(x.value), by(x, select(x.value < 0, -1, 1))); }
template <derivative_number X> [[nodiscard, gnu::always_inline]] inline X log(const X& x) { return chain(log(x.value), by(x, 1 / x.value)); }
template <derivative_number X> [[nodiscard, gnu::always_inline]] inline X log1p(const X& x) { return chain(log1p(x.value), by(x, 1 / (1 + x.value))); }

template <derivative_number X> [[nodiscard, gnu::always_inline]] inline X sqrt(const X& x) { const auto y = sqrt(x.value); return chain(y, by(x, 0.5 / y)); }
template <derivative_number X> [[nodiscard, gnu::always_inline]] inline X exp(const X& x) { const auto y = exp(x.value); return chain(y, by(x, y)); }
template <derivative_number X> [[nodiscard, gnu::always_inline]] inline X inv_logit(const X& x) { const auto y = inv_logit(x.value); return chain(y, by(x, y * (1 - y))); }
template <derivative_number X> [[nodiscard]] X cbrt(const X& x) { const auto y = cbrt(x.value); return chain(y, by(x, 1 / (3 * y * y))); }
template <derivative_number X> [[nodiscard]] X expm1(const X& x) { const auto y = expm1(x.value); return chain(y, by(x, y + 1)); }
template <derivative_number X> [[nodiscard]] X tan(const X& x) { const auto y = tan(x.value); return chain(y, by(x, 1 + (y * y))); }
template <derivative_number X> [[nodiscard]] X tanh(const X& x) { const auto y = tanh(x.value); return chain(y, by(x, (1 - y) * (1 + y))); }
template <derivative_number X> [[nodiscard]] X tgamma(const X& x) { const auto y = tgamma(x.value); return chain(y, by(x, y * digamma(x.value))); }

template <derivative_number X> [[nodiscard]] X lgamma(const X& x) { return chain(lgamma(x.value), by(x, digamma(x.value))); }
template <derivative_number X> [[nodiscard]] X sin(const X& x) { return chain(sin(x.value), by(x, cos(x.value))); }
template <derivative_number X> [[nodiscard]] X cos(const X& x) { return chain(cos(x.value), by(x, -sin(x.value))); }
template <derivative_number X> [[nodiscard]] X sinh(const X& x) { return chain(sinh(x.value), by(x, cosh(x.value))); }
template <derivative_number X> [[nodiscard]] X cosh(const X& x) { return chain(cosh(x.value), by(x, sinh(x.value))); }
template <derivative_number X> [[nodiscard]] X asin(const X& x) { return chain(asin(x.value), by(x, 1 / sqrt((1 - x.value) * (1 + x.value)))); }
template <derivative_number X> [[nodiscard]] X acos(const X& x) { return chain(acos(x.value), by(x, -1 / sqrt((1 - x.value) * (1 + x.value)))); }
template <derivative_number X> [[nodiscard]] X atan(const X& x) { return chain(atan(x.value), by(x, 1 / (1 + square(x.value)))); }
template <derivative_number X> [[nodiscard]] X asinh(const X& x) { return chain(asinh(x.value), by(x, 1 / sqrt(1 + square(x.value)))); }
template <derivative_number X> [[nodiscard]] X acosh(const X& x) { return chain(acosh(x.value), by(x, 1 / sqrt((x.value - 1) * (x.value + 1)))); }
template <derivative_number X> [[nodiscard]] X atanh(const X& x) { return chain(atanh(x.value), by(x, 1 / ((1 - x.value) * (1 + x.value)))); }
template <derivative_number X> [[nodiscard]] X erf(const X& x) { return chain(erf(x.value), by(x, 2 * std::numbers::inv_sqrtpi * exp(-square(x.value)))); }
template <derivative_number X> [[nodiscard]] X erfc(const X& x) { return chain(erfc(x.value), by(x, -2 * std::numbers::inv_sqrtpi * exp(-square(x.value)))); }

template <derivative_number X> [[nodiscard]] X floor(const X& x) { return floor(x.value); }
template <derivative_number X> [[nodiscard]] X ceil(const X& x) { return ceil(x.value); }
template <derivative_number X> [[nodiscard]] X trunc(const X& x) { return trunc(x.value); }
template <derivative_number X> [[nodiscard]] X round(const X& x) { return round(x.value); }
// clang-format on

template <derivative_number X>
[[nodiscard, gnu::always_inline]] inline X log1p_exp(const X& x) {
  const auto small = exp(-abs(x.value));
  return chain(max(x.value, 0) + log1p(small), by(x, select(x.value > 0, 1.0, small) / (1 + small)));
}

template <number A, number B>
  requires detail::some_derivative<A, B>
[[nodiscard, gnu::always_inline]] inline auto log_sum_exp(const A& a, const B& b) {
  const auto first = a > b;
  const auto small = exp(select(a == b, 0.0, -abs(value_of(a) - value_of(b))));
  const auto share = 1 / (1 + small);
  return chain(max(value_of(a), value_of(b)) + log1p(small), by(a, select(first, share, small * share)),
               by(b, select(first, small * share, share)));
}

template <number A, number B, number C>
  requires detail::some_derivative<A, B, C>
[[nodiscard, gnu::always_inline]] inline auto fma(const A& a, const B& b, const C& c) {
  return chain(fma(value_of(a), value_of(b), value_of(c)), by(a, value_of(b)), by(b, value_of(a)), by(c, 1));
}

template <derivative_number X, std::integral Exponent>
[[nodiscard, gnu::always_inline]] inline X pow(const X& base, const Exponent& exponent) {
  if (exponent == 2) return square(base);
  if (exponent == 0) return 1;
  const auto whole = static_cast<std::int64_t>(exponent);
  return chain(pow(base.value, whole), by(base, whole * pow(base.value, whole - 1)));
}

namespace detail {

/// Replaces NaN in `slope`, as from a base of 0 or infinity, by the derivative of `pow` by its base.
template <plain_number T>
[[nodiscard, gnu::cold, gnu::noinline]] T repair_power_slope(T slope, T base, T exponent) {
  return select(isnan(slope), strict_product(exponent, pow(base, exponent - 1)), slope);
}

}  // namespace detail

template <number X, number Exponent>
  requires(detail::some_derivative<X, Exponent> && !std::integral<Exponent>)
[[nodiscard]] inline auto pow(const X& base, const Exponent& exponent) {
  const auto x = value_of(base);
  const auto y = value_of(exponent);
  const auto power = pow(x, y);
  auto slope = y * (power / x);
  if (detail::has_nan(slope)) [[unlikely]] {
    slope = detail::repair_power_slope<decltype(slope)>(slope, x, y);
  }
  if constexpr (derivative_number<Exponent>) {
    return chain(power, by(base, slope), by(exponent, select(power == 0, 0.0, power * log(x))));
  } else {
    return chain(power, by(base, slope));
  }
}

template <number Y, number X>
  requires detail::some_derivative<Y, X>
[[nodiscard]] auto atan2(const Y& y, const X& x) {
  const auto inverse = 1 / (square(value_of(x)) + square(value_of(y)));
  return chain(atan2(value_of(y), value_of(x)), by(y, detail::strict_product(inverse, value_of(x))),
               by(x, detail::strict_product(inverse, -value_of(y))));
}

template <number X, number Y>
  requires detail::some_derivative<X, Y>
[[nodiscard]] auto hypot(const X& x, const Y& y) {
  const auto length = hypot(value_of(x), value_of(y));
  // At the origin both slopes are 0, as for sqrt(square(x) + square(y)).
  const auto divisor = select(length == 0, 1.0, length);
  return chain(length, by(x, value_of(x) / divisor), by(y, value_of(y) / divisor));
}

template <number X, number Y>
  requires detail::some_derivative<X, Y>
[[nodiscard]] auto fmod(const X& x, const Y& y) {
  const auto rest = fmod(value_of(x), value_of(y));
  return chain(rest, by(x, 1), by(y, round((rest - value_of(x)) / value_of(y))));
}

template <number X, number Y>
  requires detail::some_derivative<X, Y>
[[nodiscard]] common_number<X, Y> copysign(const X& x, const Y& y) {
  return abs(x) * copysign(1.0, value_of(y));
}

}  // namespace mixwell::inline MIXWELL_ABI
