// The beta distribution.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/random/gamma.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct beta_family : scalar_family {
  static constexpr const char* name = "beta";
  static constexpr std::array argument_names{"x", "a", "b"};
  using arguments = list_of<domains::unit_interval, domains::above_zero, domains::above_zero>;
  using terms = list_of<reads<1, 2>, reads<0, 1>, reads<0, 2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<1, 2> /*term*/, const auto& a, const auto& b) {
    return omit_if_large(min(value_of(a), value_of(b)), -log_beta(a, b));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& a) {
    return log_power(omit_if_large(a, a - 1), log(x));
  }
  [[gnu::always_inline]] static auto term(reads<0, 2> /*term*/, const auto& x, const auto& b) {
    return log_power(omit_if_large(b, b - 1), log1p(-x));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& a,
                                          const auto& b) {
    return fallback<&compute_large_shape_term<fallback_number>, arguments>::replace_lanes(
        either(a > max_plain_shape, b > max_plain_shape), -0.0, x, a, b);
  }
  template <class T>
  static T compute_large_shape_term(const T& x, const T& a, const T& b) {
    if (a <= max_plain_shape) return (b - 1) * log1p(-x);
    if (b <= max_plain_shape) return (a - 1) * log(x);
    return x > 0 && x < 1 ? compute_log_beta_kernel(a, b, {x, 1 - x}) - log(x) - log1p(-x) : -infinity;
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& a, const auto& b) {
    return min(max(beta_variate(a, b, random), tiniest), 1 - 0x1p-53);
  }
};

}  // namespace detail

/// Mean a / (a + b). A draw that would round to 0 or 1 stays just inside.
[[nodiscard, gnu::always_inline]] inline auto beta(const auto& a, const auto& b) {
  return detail::member_of<detail::beta_family>(a, b);
}

}  // namespace mixwell::inline MIXWELL_ABI
