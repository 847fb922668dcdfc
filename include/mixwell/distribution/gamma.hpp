// The gamma and inverse gamma distributions.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/random/gamma.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct gamma_family : scalar_family {
  static constexpr const char* name = "gamma";
  static constexpr std::array argument_names{"x", "shape", "rate"};
  using arguments = list_of<domains::from_zero, domains::above_zero, domains::above_zero>;
  using terms = list_of<reads<1>, reads<1, 2>, reads<0, 1>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<1> /*term*/, const auto& shape) {
    return omit_if_large(shape, -lgamma(shape));
  }
  [[gnu::always_inline]] static auto term(reads<1, 2> /*term*/, const auto& shape, const auto& rate) {
    return omit_if_large(shape, shape) * log(rate);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& shape) {
    return log_power(omit_if_large(shape, shape - 1), log(x));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& shape,
                                          const auto& rate) {
    return fallback<&compute_large_shape_term<fallback_number>, arguments>::replace_lanes(
        shape > max_plain_shape, -(rate * x), x, shape, rate);
  }
  template <class T>
  static T compute_large_shape_term(const T& x, const T& shape, const T& rate) {
    return x > 0 ? compute_log_gamma_kernel(shape, {rate}, x) - log(x) : -infinity;
  }

  template <class T>
  [[gnu::always_inline]] static T draw(basic_generator<T>& random, const auto& shape, const auto& rate) {
    return clamp_variate(gamma_variate(shape, rate, random), tiniest);
  }
};

struct inv_gamma_family : scalar_family {
  static constexpr const char* name = "inv_gamma";
  static constexpr std::array argument_names{"x", "shape", "scale"};
  using arguments = list_of<domains::above_zero, domains::above_zero, domains::above_zero>;
  using terms = list_of<reads<1>, reads<1, 2>, reads<0, 1>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<1> /*term*/, const auto& shape) {
    return omit_if_large(shape, -lgamma(shape));
  }
  [[gnu::always_inline]] static auto term(reads<1, 2> /*term*/, const auto& shape, const auto& scale) {
    return omit_if_large(shape, shape) * log(scale);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& shape) {
    return (-1 - omit_if_large(shape, shape)) * log(x);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& shape,
                                          const auto& scale) {
    return fallback<&compute_large_shape_term<fallback_number>, arguments>::replace_lanes(
        shape > max_plain_shape, -(scale / x), x, shape, scale);
  }
  template <class T>
  static T compute_large_shape_term(const T& x, const T& shape, const T& scale) {
    return compute_log_gamma_kernel(shape, {scale, x});
  }

  template <class T>
  [[gnu::always_inline]] static T draw(basic_generator<T>& random, const auto& shape, const auto& scale) {
    return clamp_variate<T>(1 / gamma_variate(shape, scale, random), tiniest);
  }
};

}  // namespace detail

/// Mean shape / rate. A draw that would underflow to 0 is the smallest normal double.
[[nodiscard, gnu::always_inline]] inline auto gamma(const auto& shape, const auto& rate) {
  return detail::member_of<detail::gamma_family>(shape, rate);
}

/// The distribution of x when 1 / x is `gamma(shape, scale)`.
[[nodiscard, gnu::always_inline]] inline auto inv_gamma(const auto& shape, const auto& scale) {
  return detail::member_of<detail::inv_gamma_family>(shape, scale);
}

}  // namespace mixwell::inline MIXWELL_ABI
