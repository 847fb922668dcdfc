// The normal and lognormal distributions.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/ratios.hpp>
#include <mixwell/random/gamma.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct normal_family : scalar_family {
  static constexpr const char* name = "normal";
  static constexpr std::array argument_names{"x", "mean", "sd"};
  using arguments = list_of<domains::finite, domains::finite, domains::above_zero>;
  using terms = list_of<reads<2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<2> /*term*/, const auto& sd) {
    return (-0.5 * log_two_pi) - log(sd);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& mean,
                                          const auto& sd) {
    return -0.5 * square(standardize(x - mean, sd));
  }

  template <class T>
  [[gnu::always_inline]] static T draw(basic_generator<T>& random, const auto& mean, const auto& sd) {
    return fma(sd, random.normal(), mean);
  }
};

struct lognormal_family : scalar_family {
  static constexpr const char* name = "lognormal";
  static constexpr std::array argument_names{"x", "log_mean", "log_sd"};
  using arguments = list_of<domains::above_zero, domains::finite, domains::above_zero>;
  using terms = list_of<reads<0>, reads<2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<0> /*term*/, const auto& x) { return -log(x); }
  [[gnu::always_inline]] static auto term(reads<2> /*term*/, const auto& log_sd) {
    return normal_family::term(reads<2>{}, log_sd);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& log_mean,
                                          const auto& log_sd) {
    return normal_family::term(reads<0, 1, 2>{}, log(x), log_mean, log_sd);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& log_mean, const auto& log_sd) {
    return clamp_variate(exp(normal_family::draw(random, log_mean, log_sd)), tiniest);
  }
};

}  // namespace detail

/// By its standard deviation, not its variance.
[[nodiscard, gnu::always_inline]] inline auto normal(const auto& mean, const auto& sd) {
  return detail::member_of<detail::normal_family>(mean, sd);
}

/// The distribution of x when log x is `normal(log_mean, log_sd)`.
[[nodiscard, gnu::always_inline]] inline auto lognormal(const auto& log_mean, const auto& log_sd) {
  return detail::member_of<detail::lognormal_family>(log_mean, log_sd);
}

}  // namespace mixwell::inline MIXWELL_ABI
