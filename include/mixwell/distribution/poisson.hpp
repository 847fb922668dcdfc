// The Poisson distribution, by its rate or the logarithm of it.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/random/counts.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct poisson_family : scalar_family {
  static constexpr const char* name = "poisson";
  static constexpr std::array argument_names{"x", "rate"};
  using arguments = list_of<domains::count, domains::from_zero>;
  using terms = list_of<reads<0>, reads<0, 1>>;

  [[gnu::always_inline]] static auto term(reads<0> /*term*/, const auto& x) {
    return omit_if_large(x, -lgamma(x + 1));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& rate) {
    return fallback<&compute_large_count_term<fallback_number>, arguments>::replace_lanes(
        x > max_plain_shape, log_power(x, log(rate)) - rate, x, rate);
  }
  template <class T>
  static T compute_large_count_term(const T& x, const T& rate) {
    return compute_log_gamma_kernel(x, {rate}) - log(x);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& rate) {
    return poisson_variate<T>(rate, random);
  }
};

struct poisson_log_family : scalar_family {
  static constexpr const char* name = "poisson_log";
  static constexpr std::array argument_names{"x", "log_rate"};
  using arguments = list_of<domains::count, domains::finite>;
  using terms = list_of<reads<0>, reads<0, 1>>;

  [[gnu::always_inline]] static auto term(reads<0> /*term*/, const auto& x) {
    return omit_if_large(x, -lgamma(x + 1));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& log_rate) {
    return fallback<&compute_large_count_term<fallback_number>, arguments>::replace_lanes(
        x > max_plain_shape, log_power(x, log_rate) - exp(log_rate), x, log_rate);
  }
  template <class T>
  static T compute_large_count_term(const T& x, const T& log_rate) {
    return compute_log_gamma_kernel(x, {1, 1, log_rate}) - log(x);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& log_rate) {
    return poisson_variate<T>(min(exp(log_rate), max_variate), random);
  }
};

}  // namespace detail

/// A rate of 0 is allowed.
[[nodiscard, gnu::always_inline]] inline auto poisson(const auto& rate) {
  return detail::member_of<detail::poisson_family>(rate);
}

/// `poisson(exp(log_rate))`.
[[nodiscard, gnu::always_inline]] inline auto poisson_log(const auto& log_rate) {
  return detail::member_of<detail::poisson_log_family>(log_rate);
}

}  // namespace mixwell::inline MIXWELL_ABI
