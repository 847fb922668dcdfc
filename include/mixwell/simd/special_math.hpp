// Trigonometric, hyperbolic, error and gamma functions.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include <mixwell/simd/erf.hpp>
#include <mixwell/simd/exp_log.hpp>

namespace mixwell::inline MIXWELL_ABI {

// clang-format off
[[nodiscard]] auto sin(const plain_number auto& x) { return detail::per_register([](auto r) { using std::sin; return sin(r); }, x); }
[[nodiscard]] auto cos(const plain_number auto& x) { return detail::per_register([](auto r) { using std::cos; return cos(r); }, x); }
[[nodiscard]] auto tan(const plain_number auto& x) { return detail::per_register([](auto r) { using std::tan; return tan(r); }, x); }
[[nodiscard]] auto asin(const plain_number auto& x) { return detail::per_register([](auto r) { using std::asin; return asin(r); }, x); }
[[nodiscard]] auto acos(const plain_number auto& x) { return detail::per_register([](auto r) { using std::acos; return acos(r); }, x); }
[[nodiscard]] auto atan(const plain_number auto& x) { return detail::per_register([](auto r) { using std::atan; return atan(r); }, x); }
[[nodiscard]] auto sinh(const plain_number auto& x) { return detail::per_register([](auto r) { using std::sinh; return sinh(r); }, x); }
[[nodiscard]] auto cosh(const plain_number auto& x) { return detail::per_register([](auto r) { using std::cosh; return cosh(r); }, x); }
[[nodiscard]] auto tanh(const plain_number auto& x) { return detail::per_register([](auto r) { using std::tanh; return tanh(r); }, x); }
[[nodiscard]] auto asinh(const plain_number auto& x) { return detail::per_register([](auto r) { using std::asinh; return asinh(r); }, x); }
[[nodiscard]] auto atanh(const plain_number auto& x) { return detail::per_register([](auto r) { using std::atanh; return atanh(r); }, x); }
// clang-format on

namespace detail {

/// The standard library's function, on doubles or on each lane.
template <plain_number... Arguments>
[[nodiscard]] common_number<Arguments...> exactly(auto exact, const Arguments&... arguments) {
  using T = common_number<Arguments...>;
  if constexpr (lane_number<T>) {
    return per_lane(exact, T(arguments)...);
  } else {
    return exact(T(arguments)...);
  }
}

/// Stirling's series, after climbing by Γ(x + 1) = x Γ(x) to where it has converged.
template <class T>
[[nodiscard]] T lgamma_of_positive(const T& x) {
  // B(2k) / (2k (2k - 1)), with B the Bernoulli numbers.
  constexpr std::array series{1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360, 1. / 156};
  constexpr double log_root_two_pi = 0.91893853320467274;
  const auto small = x < 8;
  const T z = select(small, x + 8, x);
  const T outer = x * (x + 7);
  const T climbed = select(small, (outer * (outer + 6)) * ((outer + 10) * (outer + 12)), 1.0);
  const T inverse = 1 / z;
  return fma(z - 0.5, log(z) - 1,
             fma(inverse, polynomial(inverse * inverse, series), log_root_two_pi - 0.5)) -
         log(climbed);
}

}  // namespace detail

/// log |Γ(x)|, to an absolute 1e-14 near its zeros. Our own, because xsimd's never returns for some arguments
/// and the standard library's writes to a global.
template <plain_number X>
[[nodiscard]] common_number<X> lgamma(const X& argument) {
  const common_number<X> x = argument;
  const auto negative = x < 0;
  const auto upper = detail::lgamma_of_positive(select(negative, 1 - x, x));
  if (!any(negative)) [[likely]] {
    return upper;
  }
  const auto reflected = log(std::numbers::pi / abs(sin(std::numbers::pi * (x - round(x))))) - upper;
  return select(negative, select(x == trunc(x), infinity, reflected), upper);
}

template <plain_number T>
[[nodiscard]] auto expm1(const T& x) {
  constexpr auto exact = [](double value) { return std::expm1(value); };
  if constexpr (detail::several_lanes<T>) {
    return detail::patched(x < 709, x.map([](auto r) { return xsimd::expm1(r); }), exact, x);
  } else {
    return detail::per_register(exact, x);
  }
}

// These are rare in densities, and xsimd's are missing or wrong at the edges.
// clang-format off
[[nodiscard]] auto tgamma(const plain_number auto& x) { return detail::exactly([](double a) { return std::tgamma(a); }, x); }
[[nodiscard]] auto cbrt(const plain_number auto& x) { return detail::exactly([](double a) { return std::cbrt(a); }, x); }
[[nodiscard]] auto acosh(const plain_number auto& x) { return detail::exactly([](double a) { return std::acosh(a); }, x); }
[[nodiscard]] auto atan2(const plain_number auto& y, const plain_number auto& x) { return detail::exactly([](double a, double b) { return std::atan2(a, b); }, y, x); }
[[nodiscard]] auto hypot(const plain_number auto& x, const plain_number auto& y) { return detail::exactly([](double a, double b) { return std::hypot(a, b); }, x, y); }
[[nodiscard]] auto fmod(const plain_number auto& x, const plain_number auto& y) { return detail::exactly([](double a, double b) { return std::fmod(a, b); }, x, y); }
[[nodiscard]] auto copysign(const plain_number auto& x, const plain_number auto& y) { return detail::exactly([](double a, double b) { return std::copysign(a, b); }, x, y); }
// clang-format on

}  // namespace mixwell::inline MIXWELL_ABI
