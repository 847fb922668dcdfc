// The derivative of `lgamma`.
#pragma once

#include <array>
#include <numbers>

#include <mixwell/simd/special_math.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The asymptotic series, after climbing by ψ(x + 1) = ψ(x) + 1 / x to where it has converged.
template <class T>
[[nodiscard]] T digamma_of_positive(const T& x) {
  // B(2k) / 2k, with B the Bernoulli numbers.
  constexpr std::array series{1. / 12, -1. / 120, 1. / 252, -1. / 240, 1. / 132, -691. / 32760, 1. / 12};
  const auto small = x < 8;
  const T z = select(small, x + 8, x);
  // The eight reciprocals over one denominator: (x + k)(x + 7 - k) is `outer` plus 0, 6, 10 or 12.
  const T outer = x * (x + 7);
  const T low = outer * (outer + 6);
  const T high = (outer + 10) * (outer + 12);
  const T climbed = ((2 * x) + 7) * ((((2 * outer) + 6) * high) + (((2 * outer) + 22) * low)) / (low * high);
  const T inverse = 1 / z;
  return log(z) - (inverse * fma(inverse, polynomial(inverse * inverse, series), 0.5)) -
         select(small, climbed, 0.0);
}

}  // namespace detail

/// ψ(x), the derivative of log |Γ(x)|.
template <plain_number X>
[[nodiscard]] common_number<X> digamma(const X& argument) {
  const common_number<X> x = argument;
  const auto negative = x < 0;
  const auto upper = detail::digamma_of_positive(select(negative, 1 - x, x));
  if (!any(negative)) [[likely]] {
    return upper;
  }
  return select(negative, upper - (std::numbers::pi / tan(std::numbers::pi * (x - round(x)))), upper);
}

}  // namespace mixwell::inline MIXWELL_ABI
