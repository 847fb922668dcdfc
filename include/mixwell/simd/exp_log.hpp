// Exponentials, logarithms and powers, where most densities spend their time.
//
// These are our own because xsimd's pay for special cases on every call. The polynomials are Chebyshev fits
// on the reduced range, each within an ulp or so of the function.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/words.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class T>
concept several_lanes = lane_number<T> && (T::width > 1);

// ln 2 in two pieces. The first has 32 bits, so its product with an exponent is exact (Cody and Waite 1980).
inline constexpr double ln2_high = 0x1.62e42feep-1;  // NOLINT(modernize-use-std-numbers)
inline constexpr double ln2_low = 1.9082149292705877e-10;

/// For |x| < 708.
template <lane_number T>
[[nodiscard]] inline T exp_in_range(const T& x) {
  // (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
  constexpr std::array series{0.5000000000000001,     0.16666666666666669,    0.04166666666662413,
                              0.008333333333330062,   0.0013888888917213717,  0.00019841269863053618,
                              2.4801521295954376e-05, 2.7557268459997064e-06, 2.7620088445409746e-07,
                              2.510038549551032e-08};
  // Adding this rounds to an integer, and leaves it in the low bits with the exponent's bias.
  constexpr double shift = 0x1.8p52 + 1023;
  const T shifted = fma(x, std::numbers::log2e, shift);
  const T k = shifted - shift;
  const T r = fma(k, -ln2_low, fma(k, -ln2_high, x));
  const T two_to_k = (words<T>::of(shifted) << 52).as_number();
  return fma(fma(r * r, polynomial(r, series), r), two_to_k, two_to_k);
}

/// For finite, positive x that is not subnormal.
template <lane_number T>
[[nodiscard]] inline T log_in_range(const T& x) {
  // (2 atanh(s) / s - 2) / s^2 as a function of s^2, for |s| <= (sqrt 2 - 1) / (sqrt 2 + 1).
  constexpr std::array series{0.666666666666667,  0.39999999999899505, 0.28571428625975487,
                              0.2222221113479508, 0.18182889125261723, 0.15331721600556042,
                              0.14616449685043406};
  using word = words<T>;
  // x = 2^k m with sqrt(1/2) <= m < sqrt 2: the offset makes the exponent field tick over at sqrt 2.
  constexpr auto root_half = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const word offset = word::of(x) + word::filled(std::bit_cast<std::uint64_t>(1.0) - root_half);
  const T k = ((offset >> 52) | word::of(0x1p52)).as_number() - (0x1p52 + 1023);
  const T m = ((offset & word::filled((std::uint64_t{1} << 52) - 1)) + word::filled(root_half)).as_number();
  const T s = (m - 1) / (m + 1);
  const T s2 = s * s;
  return fma(s * s2, polynomial(s2, series), fma(s, 2, k * std::numbers::ln2));
}

template <lane_number T>
[[nodiscard, gnu::always_inline]] inline auto has_ordinary_log(const T& x) {
  return (x >= std::numeric_limits<double>::min()) & (x < infinity);
}

}  // namespace detail

template <plain_number T>
[[nodiscard]] inline auto exp(const T& x) {
  // Underflow is common in mixtures, and the library's way of reporting it is slow.
  constexpr auto exact = [](double value) { return value < -746 ? 0 : std::exp(value); };
  if constexpr (detail::several_lanes<T>) {
    return detail::patched(abs(x) < 708, detail::exp_in_range(x), exact, x);
  } else {
    return detail::per_register([](double value) { return std::exp(value); }, x);
  }
}

template <plain_number T>
[[nodiscard]] inline auto log(const T& x) {
  constexpr auto exact = [](double value) { return std::log(value); };
  if constexpr (detail::several_lanes<T>) {
    return detail::patched(detail::has_ordinary_log(x), detail::log_in_range(x), exact, x);
  } else {
    return detail::per_register(exact, x);
  }
}

template <plain_number T>
[[nodiscard]] inline auto log1p(const T& x) {
  constexpr auto exact = [](double value) { return std::log1p(value); };
  if constexpr (detail::several_lanes<T>) {
    // The second term gives back what rounding took from 1 + x.
    const T sum = 1 + x;
    return detail::patched(detail::has_ordinary_log(sum), detail::log_in_range(sum) + ((x - (sum - 1)) / sum),
                           exact, x);
  } else {
    return detail::per_register(exact, x);
  }
}

[[nodiscard]] auto log2(const number auto& x) { return log(x) * std::numbers::log2e; }
[[nodiscard]] auto log10(const number auto& x) { return log(x) * std::numbers::log10e; }
[[nodiscard]] auto exp2(const number auto& x) { return exp(x * std::numbers::ln2); }

/// An integer power, by squaring. A constant exponent leaves only the multiplications.
// The exponent is a reference so that this is a more constrained twin of the `pow` that xsimd offers lanes.
template <plain_number X, std::integral Exponent>
[[nodiscard, gnu::always_inline]] inline common_number<X> pow(const X& base, const Exponent& exponent) {
  common_number<X> power = base;
  if (exponent == 2) return power * power;
  common_number<X> result = 1;
  for (auto rest = +exponent; rest != 0; rest /= 2, power *= power) {
    if (rest % 2 != 0) result *= power;
  }
  return exponent > 0 ? result : 1 / result;
}

/// On lanes the relative error is about |exponent * log(base)| ulps.
template <plain_number X, plain_number Exponent>
  requires(!std::integral<Exponent>)
[[nodiscard]] inline auto pow(const X& base, const Exponent& exponent) {
  using T = common_number<X, Exponent>;
  constexpr auto exact = [](double x, double y) { return std::pow(x, y); };
  if constexpr (detail::several_lanes<T>) {
    if constexpr (arithmetic<Exponent>) {
      if (std::abs(exponent) <= 8 && exponent == std::trunc(exponent))
        return pow(base, static_cast<int>(exponent));
    }
    const T x = base;
    const T log_power = exponent * detail::log_in_range(x);
    return detail::patched(detail::has_ordinary_log(x) & (abs(log_power) < 708),
                           detail::exp_in_range(log_power), exact, x, T(exponent));
  } else {
    return detail::per_register(exact, base, exponent);
  }
}

/// log(1 + e^x), without overflow.
[[nodiscard]] inline auto log1p_exp(const plain_number auto& x) { return max(x, 0) + log1p(exp(-abs(x))); }

/// 1 / (1 + e^-x).
[[nodiscard]] inline auto inv_logit(const plain_number auto& x) { return 1 / (1 + exp(0.0 - x)); }

[[nodiscard]] auto logit(const number auto& p) { return log(p / (1.0 - p)); }

/// log(e^a + e^b), without overflow.
template <plain_number A, plain_number B>
[[nodiscard]] inline auto log_sum_exp(const A& a, const B& b) {
  const common_number<A, B> x = a;
  const common_number<A, B> y = b;
  return max(x, y) + log1p(exp(select(x == y, 0.0, -abs(x - y))));
}

}  // namespace mixwell::inline MIXWELL_ABI
