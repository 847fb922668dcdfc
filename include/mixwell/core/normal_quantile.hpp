// The inverse of the standard normal distribution function.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A ratio of two polynomials, with coefficients from the highest power down.
struct rational_function {
  std::array<double, 8> numerator;
  std::array<double, 8> denominator;

  [[nodiscard]] constexpr double operator()(double x) const {
    double above = numerator[0];
    double below = denominator[0];
    for (std::size_t i = 1; i < numerator.size(); ++i) {
      above = above * x + numerator[i];
      below = below * x + denominator[i];
    }
    return above / below;
  }
};

/// The z with P(Z <= z) = p, to about 16 digits (Wichura 1988, algorithm AS 241). NaN outside [0, 1].
[[nodiscard]] inline double normal_quantile(double p) {
  static constexpr rational_function centre{
      .numerator = {2509.0809287301226727, 33430.575583588128105, 67265.770927008700853,
                    45921.953931549871457, 13731.693765509461125, 1971.5909503065514427,
                    133.14166789178437745, 3.387132872796366608},
      .denominator = {5226.495278852545925, 28729.085735721942674, 39307.89580009271061,
                      21213.794301586595867, 5394.1960214247511077, 687.1870074920579083,
                      42.313330701600911252, 1}};
  static constexpr rational_function near_tail{
      .numerator = {7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
                    1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
                    4.6303378461565452959, 1.42343711074968357734},
      .denominator = {1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
                      0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
                      2.05319162663775882187, 1}};
  static constexpr rational_function far_tail{
      .numerator = {2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386,
                    0.026532189526576123093, 0.29656057182850489123, 1.7848265399172913358,
                    5.4637849111641143699, 6.6579046435011037772},
      .denominator = {2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
                      7.868691311456132591e-4, 0.0148753612908506148525, 0.13692988092273580531,
                      0.59983220655588793769, 1}};

  const double q = p - 0.5;
  if (std::abs(q) <= 0.425) {
    return q * centre(0.180625 - q * q);
  }
  if (p == 0 || p == 1) {
    return q * std::numeric_limits<double>::infinity();
  }
  const double r = std::sqrt(-std::log(q < 0 ? p : 1 - p));
  return std::copysign(r <= 5 ? near_tail(r - 1.6) : far_tail(r - 5), q);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
