// The distribution functions of the families that can be truncated, for x inside the support, and the
// parameters for which they are accurate. Outside those, truncation integrates the density.
#pragma once

#include <concepts>
#include <numbers>

#include <mixwell/distribution/beta.hpp>
#include <mixwell/distribution/binomial.hpp>
#include <mixwell/distribution/cauchy.hpp>
#include <mixwell/distribution/exponential.hpp>
#include <mixwell/distribution/gamma.hpp>
#include <mixwell/distribution/laplace.hpp>
#include <mixwell/distribution/logistic.hpp>
#include <mixwell/distribution/neg_binomial.hpp>
#include <mixwell/distribution/normal.hpp>
#include <mixwell/distribution/poisson.hpp>
#include <mixwell/distribution/student_t.hpp>
#include <mixwell/simd/tail_areas.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class T>
tail_areas<T> log_tails(normal_family /*family*/, const T& x, const T& mean, const T& sd) {
  return normal_tails((x - mean) / sd);
}

template <class T>
tail_areas<T> log_tails(lognormal_family /*family*/, const T& x, const T& log_mean, const T& log_sd) {
  return normal_tails((log(x) - log_mean) / log_sd);
}

template <class T>
tail_areas<T> log_tails(cauchy_family /*family*/, const T& x, const T& location, const T& scale) {
  return from_tail<T>(x - location < 0, log(atan2(scale, distance_from_zero(x - location))) - log_pi);
}

template <class T>
tail_areas<T> log_tails(student_t_family /*family*/, const T& x, const T& freedom, const T& location,
                        const T& scale) {
  const T z = min(max((x - location) / scale, -1e150), 1e150);
  const T total = freedom + square(z);
  const T outside = beta_tails<T>(freedom / total, square(z) / total, 0.5 * freedom, 0.5).lower;
  // At the centre z² has lost the slope in z, but there the function is a straight line.
  const T inside = 2 * distance_from_zero(z) * exp(student_t_family::term(reads<1>{}, freedom));
  return from_tail<T>(
      z < 0, select(square(z) < 1e-12 * min(freedom, 1.0), log1p(-inside), outside) - std::numbers::ln2);
}

template <class T>
tail_areas<T> log_tails(laplace_family /*family*/, const T& x, const T& location, const T& scale) {
  return from_tail<T>(x - location < 0, -std::numbers::ln2 - (distance_from_zero(x - location) / scale));
}

template <class T>
tail_areas<T> log_tails(logistic_family /*family*/, const T& x, const T& location, const T& scale) {
  const T z = (x - location) / scale;
  return {-log1p_exp(-z), -log1p_exp(z)};
}

template <class T>
tail_areas<T> log_tails(exponential_family /*family*/, const T& x, const T& rate) {
  return {log1m_exp(-(rate * x)), -(rate * x)};
}

template <class T>
tail_areas<T> log_tails(weibull_family /*family*/, const T& x, const T& shape, const T& scale) {
  const T log_hazard = shape * log(x / scale);
  return {select(log_hazard < -40, log_hazard, log1m_exp(-exp(log_hazard))), -exp(log_hazard)};
}

template <class T>
tail_areas<T> log_tails(gamma_family /*family*/, const T& x, const T& shape, const T& rate) {
  return gamma_tails(rate * x, shape);
}

template <class T>
tail_areas<T> log_tails(inv_gamma_family /*family*/, const T& x, const T& shape, const T& scale) {
  return mirrored(gamma_tails(scale / x, shape));
}

template <class T>
tail_areas<T> log_tails(beta_family /*family*/, const T& x, const T& a, const T& b) {
  return beta_tails(x, 1 - x, a, b);
}

template <class T>
tail_areas<T> binomial_tails(const T& x, const T& trials, const T& success, const T& failure) {
  const tail_areas<T> areas = beta_tails(failure, success, trials - x, x + 1);
  return {select(x < trials, areas.lower, 0.0), select(x < trials, areas.upper, -infinity)};
}

template <class T>
tail_areas<T> log_tails(binomial_family /*family*/, const T& x, const T& trials, const T& chance) {
  return binomial_tails(x, trials, chance, 1 - chance);
}

template <class T>
tail_areas<T> log_tails(binomial_logit_family /*family*/, const T& x, const T& trials, const T& log_odds) {
  return binomial_tails(x, trials, inv_logit(log_odds), inv_logit(-log_odds));
}

template <class T>
tail_areas<T> log_tails(poisson_family /*family*/, const T& x, const T& rate) {
  return mirrored(gamma_tails(rate, x + 1));
}

template <class T>
tail_areas<T> log_tails(poisson_log_family /*family*/, const T& x, const T& log_rate) {
  return log_tails(poisson_family{}, x, exp(log_rate));
}

template <class T>
tail_areas<T> log_tails(neg_binomial_2_family /*family*/, const T& x, const T& mean, const T& shape) {
  return beta_tails(shape / (mean + shape), mean / (mean + shape), shape, x + 1);
}

template <class T>
tail_areas<T> log_tails(neg_binomial_2_log_family /*family*/, const T& x, const T& log_mean, const T& shape) {
  return log_tails(neg_binomial_2_family{}, x, exp(log_mean), shape);
}

template <class T>
tail_areas<T> log_tails(neg_binomial_family /*family*/, const T& x, const T& shape, const T& rate) {
  return log_tails(neg_binomial_2_family{}, x, shape / rate, shape);
}

/// Above this shape or mean count, the expansions take longer than a quadrature.
inline constexpr double max_moderate_shape = 1e6;
/// Squares of quotients of such numbers, which derivatives hold, stay in range.
inline constexpr double max_moderate_magnitude = 1e50;

[[nodiscard]] auto is_moderate_scale(const auto& scale) {
  return both(scale > 1 / max_moderate_magnitude, scale < max_moderate_magnitude);
}
/// The complement of a tail area has a relative error of about 1e-14 / shape.
[[nodiscard]] auto is_moderate_shape(const auto& shape) {
  return both(shape > 1e-4, shape <= max_moderate_shape);
}
[[nodiscard]] auto is_moderate_mean(const auto& mean) {
  return both(mean > 1 / max_moderate_magnitude, mean <= max_moderate_shape);
}

template <class Family, class... Candidates>
concept one_of = (std::same_as<Family, Candidates> || ...);

template <class Family>
[[nodiscard]] auto has_accurate_tails(Family /*family*/, const auto&... parameters) {
  const auto& first = argument_at<0>(parameters...);
  const auto& last = argument_at<sizeof...(parameters) - 1>(parameters...);
  if constexpr (one_of<Family, normal_family, cauchy_family, laplace_family, logistic_family>) {
    return both(abs(first) < max_moderate_magnitude, is_moderate_scale(last));
  } else if constexpr (one_of<Family, lognormal_family>) {
    // The rounding error of log x is divided by log_sd, as that of x / scale is multiplied by weibull's
    // shape.
    return both(last > 1e-4 * (1 + abs(first)), is_moderate_scale(last));
  } else if constexpr (one_of<Family, weibull_family>) {
    return both(first < 1e4, has_accurate_tails(gamma_family{}, first, last));
  } else if constexpr (one_of<Family, student_t_family>) {
    return both(is_moderate_shape(first),
                has_accurate_tails(cauchy_family{}, argument_at<1>(parameters...), last));
  } else if constexpr (one_of<Family, exponential_family>) {
    return is_moderate_scale(first);
  } else if constexpr (one_of<Family, gamma_family, inv_gamma_family>) {
    return both(is_moderate_shape(first), is_moderate_scale(last));
  } else if constexpr (one_of<Family, beta_family>) {
    return both(is_moderate_shape(first), is_moderate_shape(last));
  } else if constexpr (one_of<Family, binomial_family>) {
    return detail::all_of(first <= max_moderate_shape, is_moderate_scale(last), last < 1);
  } else if constexpr (one_of<Family, binomial_logit_family>) {
    // The derivative of `inv_logit` loses its relative accuracy near 1.
    return both(first <= max_moderate_shape, abs(last) < 15);
  } else if constexpr (one_of<Family, poisson_family>) {
    return is_moderate_mean(first);
  } else if constexpr (one_of<Family, poisson_log_family>) {
    return is_moderate_mean(exp(first));
  } else if constexpr (one_of<Family, neg_binomial_family>) {
    return both(is_moderate_shape(first), is_moderate_mean(first / last));
  } else if constexpr (one_of<Family, neg_binomial_2_family>) {
    return both(is_moderate_mean(first), is_moderate_shape(last));
  } else {
    return has_accurate_tails(neg_binomial_2_family{}, exp(first), last);
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
