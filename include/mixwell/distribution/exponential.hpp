// The exponential and Weibull distributions.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/ratios.hpp>
#include <mixwell/random/gamma.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct exponential_family : scalar_family {
  static constexpr const char* name = "exponential";
  static constexpr std::array argument_names{"x", "rate"};
  using arguments = list_of<domains::from_zero, domains::above_zero>;
  using terms = list_of<reads<1>, reads<0, 1>>;

  [[gnu::always_inline]] static auto term(reads<1> /*term*/, const auto& rate) { return log(rate); }
  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& rate) {
    return -(rate * x);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& rate) {
    return random.exponential() / rate;
  }
};

struct weibull_family : scalar_family {
  static constexpr const char* name = "weibull";
  static constexpr std::array argument_names{"x", "shape", "scale"};
  using arguments = list_of<domains::from_zero, domains::above_zero, domains::above_zero>;
  using terms = list_of<reads<1, 2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<1, 2> /*term*/, const auto& shape, const auto& scale) {
    return log(shape) - log(scale);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& shape,
                                          const auto& scale) {
    const auto log_ratio = compute_log_ratio(x, scale);
    return log_power(shape - 1, log_ratio) - select(x > 0, exp(shape * log_ratio), 0.0);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& shape, const auto& scale) {
    return clamp_variate(multiply_by_exp<T>(scale, log(random.exponential()) / shape), tiniest);
  }
};

}  // namespace detail

/// Mean 1 / rate.
[[nodiscard, gnu::always_inline]] inline auto exponential(const auto& rate) {
  return detail::member_of<detail::exponential_family>(rate);
}

/// The distribution of x when (x / scale)^shape is `exponential(1)`.
[[nodiscard, gnu::always_inline]] inline auto weibull(const auto& shape, const auto& scale) {
  return detail::member_of<detail::weibull_family>(shape, scale);
}

}  // namespace mixwell::inline MIXWELL_ABI
