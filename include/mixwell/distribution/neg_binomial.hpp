// The negative binomial distribution, in Stan's three forms.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/random/counts.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The log mass at a count x > 0, where `odds` is mean / shape.
template <class T>
[[nodiscard]] T compute_neg_binomial_log_mass(const T& x, const T& shape, const factored_ratio<T>& odds) {
  return compute_log_beta_kernel(x, shape, odds) - log(x);
}

struct neg_binomial_family : scalar_family {
  static constexpr const char* name = "neg_binomial";
  static constexpr std::array argument_names{"x", "shape", "rate"};
  using arguments = list_of<domains::count, domains::above_zero, domains::above_zero>;
  using terms = list_of<reads<0>, reads<0, 1>, reads<1, 2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<0> /*term*/, const auto& x) {
    return omit_if_large(x, -lgamma(x + 1));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& shape) {
    return omit_if_large(x, log_rising(shape, x));
  }
  [[gnu::always_inline]] static auto term(reads<1, 2> /*term*/, const auto& shape, const auto& rate) {
    return -(omit_if_large(shape, shape) * compute_log1p_ratio(1.0, rate));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& shape,
                                          const auto& rate) {
    return fallback<&compute_large_term<fallback_number>, arguments>::replace_lanes(
        either(x > max_plain_shape, shape > max_plain_shape), -(x * log1p(rate)), x, shape, rate);
  }
  template <class T>
  static T compute_large_term(const T& x, const T& shape, const T& rate) {
    if (x > max_plain_shape)
      return compute_neg_binomial_log_mass(x, shape, {1, rate}) - term(reads<1, 2>{}, shape, rate);
    return -(x * log1p(rate)) - (shape * compute_log1p_ratio(1.0, rate));
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& shape, const auto& rate) {
    return poisson_variate<T>(min(gamma_variate(shape, rate, random), max_variate), random);
  }
};

struct neg_binomial_2_family : scalar_family {
  static constexpr const char* name = "neg_binomial_2";
  static constexpr std::array argument_names{"x", "mean", "shape"};
  using arguments = list_of<domains::count, domains::from_zero, domains::above_zero>;
  using terms = list_of<reads<0>, reads<0, 2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<0> /*term*/, const auto& x) {
    return omit_if_large(x, -lgamma(x + 1));
  }
  [[gnu::always_inline]] static auto term(reads<0, 2> /*term*/, const auto& x, const auto& shape) {
    return omit_if_large(x, log_rising(shape, x));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& mean,
                                          const auto& shape) {
    return fallback<&compute_large_count_term<fallback_number>, arguments>::replace_lanes(
        x > max_plain_shape,
        log_power(x, compute_log_ratio(mean, mean + shape)) - (shape * compute_log1p_ratio(mean, shape)), x,
        mean, shape);
  }
  template <class T>
  static T compute_large_count_term(const T& x, const T& mean, const T& shape) {
    return compute_neg_binomial_log_mass(x, shape, {mean, shape});
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& mean, const auto& shape) {
    return neg_binomial_family::draw(random, shape, shape / mean);
  }
};

struct neg_binomial_2_log_family : scalar_family {
  static constexpr const char* name = "neg_binomial_2_log";
  static constexpr std::array argument_names{"x", "log_mean", "shape"};
  using arguments = list_of<domains::count, domains::finite, domains::above_zero>;
  using terms = list_of<reads<0>, reads<0, 2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<0> /*term*/, const auto& x) {
    return omit_if_large(x, -lgamma(x + 1));
  }
  [[gnu::always_inline]] static auto term(reads<0, 2> /*term*/, const auto& x, const auto& shape) {
    return omit_if_large(x, log_rising(shape, x));
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& log_mean,
                                          const auto& shape) {
    const auto log_odds = log_mean - log(shape);
    return fallback<&compute_large_count_term<fallback_number>, arguments>::replace_lanes(
        x > max_plain_shape, log_power(x, log_odds) - ((x + shape) * log1p_exp(log_odds)), x, log_mean,
        shape);
  }
  template <class T>
  static T compute_large_count_term(const T& x, const T& log_mean, const T& shape) {
    return compute_neg_binomial_log_mass(x, shape, {1, shape, log_mean});
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& log_mean, const auto& shape) {
    if (any(log_mean > 600)) [[unlikely]] {
      const T rate = exp(log_gamma_variate(shape, random) + (log_mean - log(shape)));
      return poisson_variate<T>(min(rate, max_variate), random);
    }
    return neg_binomial_2_family::draw(random, exp(log_mean), shape);
  }
};

}  // namespace detail

/// A Poisson count whose rate is `gamma(shape, rate)`.
[[nodiscard, gnu::always_inline]] inline auto neg_binomial(const auto& shape, const auto& rate) {
  return detail::member_of<detail::neg_binomial_family>(shape, rate);
}

/// Variance mean + mean² / shape.
[[nodiscard, gnu::always_inline]] inline auto neg_binomial_2(const auto& mean, const auto& shape) {
  return detail::member_of<detail::neg_binomial_2_family>(mean, shape);
}

/// `neg_binomial_2(exp(log_mean), shape)`.
[[nodiscard, gnu::always_inline]] inline auto neg_binomial_2_log(const auto& log_mean, const auto& shape) {
  return detail::member_of<detail::neg_binomial_2_log_family>(log_mean, shape);
}

}  // namespace mixwell::inline MIXWELL_ABI
