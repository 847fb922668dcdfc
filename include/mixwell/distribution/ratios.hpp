// Functions of a quotient whose values and derivatives stay in range where the quotient or its derivative
// would overflow.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include <mixwell/distribution/fallback.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `difference / scale`. The derivative avoids 1 / scale², which is out of range beyond 1e±154.
template <class Difference, class Scale>
[[nodiscard, gnu::always_inline]] inline auto standardize(const Difference& difference, const Scale& scale) {
  if constexpr (number<Difference>) {
    const auto inverse = 1 / value_of(scale);
    const auto z = value_of(difference) * inverse;
    return attach_derivatives(z, by(difference, inverse), by(-scale, z * inverse));
  } else {
    // The algebra of formulas moves this factor out of sums.
    return difference * (1 / scale);
  }
}

inline constexpr auto subtract_logs = [](double a, double b) { return std::log(a) - std::log(b); };

/// log(a / b), given that quotient as it rounds, overflows or underflows.
template <plain_number T>
[[nodiscard]] inline T compute_log_of_quotient(const T& quotient, const auto& a, const auto& b) {
  if constexpr (several_lanes<T>) {
    return patched(has_ordinary_log(quotient), log_in_range(quotient), subtract_logs, T(a), T(b));
  } else {
    const bool is_in_range = all(both(quotient >= std::numeric_limits<double>::min(), quotient < infinity));
    return is_in_range ? log(quotient) : exactly(subtract_logs, a, b);
  }
}

/// log(a / b).
[[nodiscard, gnu::always_inline]] inline auto compute_log_ratio(const number auto& a, const number auto& b) {
  const auto inverse = 1 / value_of(b);
  return attach_derivatives(compute_log_of_quotient(value_of(a) * inverse, value_of(a), value_of(b)),
                            by(a, 1 / value_of(a)), by(-b, inverse));
}

/// log(1 + a / b), given that quotient as it rounds or overflows.
template <plain_number T>
[[nodiscard]] inline T compute_log1p_of_quotient(const T& quotient, const auto& a, const auto& b) {
  constexpr auto exact = [](double x, double y) {
    return x / y < infinity ? std::log1p(x / y) : subtract_logs(x, y);
  };
  if constexpr (several_lanes<T>) {
    const T sum = 1 + quotient;
    return patched(has_ordinary_log(sum), log_in_range(sum) + ((quotient - (sum - 1)) / sum), exact, T(a),
                   T(b));
  } else {
    return all(quotient < infinity) ? log1p(quotient) : exactly(exact, a, b);
  }
}

/// log(1 + a / b), for a >= 0 and b > 0.
[[nodiscard, gnu::always_inline]] inline auto compute_log1p_ratio(const number auto& a,
                                                                  const number auto& b) {
  const auto inverse = 1 / value_of(b);
  const auto inverse_sum = 1 / (value_of(a) + value_of(b));
  return attach_derivatives(compute_log1p_of_quotient(value_of(a) * inverse, value_of(a), value_of(b)),
                            by(a, inverse_sum), by(-b, (value_of(a) * inverse_sum) * inverse));
}

/// log(a b / (c d)) for factors that are not negative, with full relative accuracy near a b = c d.
[[nodiscard, gnu::noinline]] inline double compute_log_cross_ratio(double a, double b, double c, double d) {
  int exponent = 0;
  const auto extract_exponent = [&](double& factor, int sign) {
    int own_exponent = 0;
    if (std::isfinite(factor)) factor = std::frexp(factor, &own_exponent);
    exponent += sign * own_exponent;
  };
  extract_exponent(a, 1);
  extract_exponent(b, 1);
  extract_exponent(c, -1);
  extract_exponent(d, -1);
  const double denominator = c * d;
  const double ratio = a * b / denominator;
  if (std::abs(exponent) > 3 || !(std::ldexp(ratio, exponent) > 0.5) || std::isinf(ratio))
    return std::log(ratio) + (exponent * std::numbers::ln2);
  // Kahan's difference of two products.
  const double difference = std::fma(std::ldexp(a, exponent), b, -denominator) - std::fma(c, d, -denominator);
  return std::log1p(difference / denominator);
}

/// The positive number `numerator / denominator * exp(exponent)`, which need not be in the range of `double`.
template <class T>
struct factored_ratio {
  T numerator = 1;
  T denominator = 1;
  T exponent = 0;

  /// The logarithm of this number times `a / b`.
  [[nodiscard, gnu::noinline]] T get_log(const T& a = 1, const T& b = 1) const {
    const double result =
        compute_log_cross_ratio(value_of(numerator), value_of(a), value_of(denominator), value_of(b));
    return exponent + attach_derivatives(result, by(numerator, 1 / value_of(numerator)),
                                         by(a, 1 / value_of(a)), by(denominator, -1 / value_of(denominator)),
                                         by(b, -1 / value_of(b)));
  }
};

template <class T>
[[nodiscard]] T compute_far_student_t_exponent(const T& difference, const T& scale, const T& freedom) {
  return (-0.5 * (freedom + 1)) * log1p_exp((2 * (log(abs(difference)) - log(scale))) - log(freedom));
}

/// -(freedom + 1) / 2 log(1 + (difference / scale)² / freedom), which Student's t and Cauchy's distribution
/// share. For the latter, `log` replaces the slower `log1p`.
template <bool IsCauchy>
struct student_t_exponent {
  template <class Difference, class Scale, class Freedom = double>
  [[gnu::always_inline]] auto operator()(const Difference& difference, const Scale& scale,
                                         const Freedom& freedom = 1) const {
    const auto inverse_scale = 1 / value_of(scale);
    const auto inverse_freedom = 1 / value_of(freedom);
    const auto power = value_of(freedom) + 1;
    const auto z = value_of(difference) * inverse_scale;
    const auto ratio = square(z) * inverse_freedom;
    const auto inverse_sum = 1 / (1 + ratio);
    const auto logarithm = compute_log1p(ratio, inverse_sum);
    const auto slope = (z * inverse_sum) * (power * inverse_freedom);
    const auto ordinary =
        attach_derivatives((-0.5 * power) * logarithm, by(-difference, slope * inverse_scale),
                           by(scale, (slope * z) * inverse_scale),
                           by(freedom, 0.5 * ((slope * z * inverse_freedom) - logarithm)));
    return fallback<
        &compute_far_student_t_exponent<fallback_number>,
        list_of<domains::finite, domains::above_zero, domains::above_zero>>::replace_lanes(ratio == infinity,
                                                                                           ordinary,
                                                                                           difference, scale,
                                                                                           freedom);
  }

  /// For numbers, and for formulas, where `express_map` is found by argument-dependent lookup.
  template <class Difference>
  [[nodiscard, gnu::always_inline]] static auto evaluate(const Difference& difference,
                                                         const auto&... parameters) {
    if constexpr (number<Difference>) {
      return student_t_exponent{}(difference, parameters...);
    } else {
      return express_map(student_t_exponent{}, difference, parameters...);
    }
  }

 private:
  /// On lanes it omits the range test of `log`, which the test for the fallback makes redundant.
  template <plain_number T>
  [[gnu::always_inline]] static T compute_log1p(const T& ratio, const T& inverse_sum) {
    const T sum = 1 + ratio;
    if constexpr (!several_lanes<T>) {
      return IsCauchy ? log(sum) : log1p(ratio);
    } else if constexpr (IsCauchy) {
      return fma(0.0, ratio, log_in_range(sum));  // The product keeps a NaN.
    } else {
      return fma(ratio - (sum - 1), inverse_sum, log_in_range(sum));
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
