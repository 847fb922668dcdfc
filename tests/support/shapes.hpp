// Black boxes of awkward shapes, whose laws are known exactly.
#pragma once

#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "support/black_boxes.hpp"
#include "support/gaussians.hpp"
#include "support/harness.hpp"

namespace mixwell::test {

struct known_box {
  std::string name;
  black_box box;
  known_law law;  ///< without `from_uniform`
};

namespace shapes {

/// Of one coordinate, given those before it.
struct conditional {
  double log_density, cdf;
};

inline conditional gaussian(double x, double mean, double sd) {
  return {black_boxes::log_normal(x, mean, sd), normal_cdf((x - mean) / sd)};
}

/// `log_odds` is in favour of `b`.
inline conditional mixed(const conditional& a, const conditional& b, double log_odds) {
  return {log_sum_exp(a.log_density - log1p_exp(log_odds), b.log_density - log1p_exp(-log_odds)),
          a.cdf + (inv_logit(log_odds) * (b.cdf - a.cdf))};
}

inline std::vector<named_bounds> all_within(int size, double low, double high) {
  std::vector<named_bounds> bounds;
  for (int k = 1; k <= size; ++k) bounds.push_back({detail::message("x", k), low, high});
  return bounds;
}

inline known_box chained(std::string name, int size,
                         const std::function<conditional(const double*, int)>& law, double low = -infinity,
                         double high = infinity) {
  const auto log_density = [=](const double* x) {
    double sum = 0;
    for (int k = 0; k < size; ++k) sum += law(x, k).log_density;
    return std::isnan(sum) ? -infinity : sum;
  };
  const auto to_uniform = [=](const Eigen::VectorXd& x) {
    Eigen::VectorXd uniform(size);
    for (int k = 0; k < size; ++k) uniform[k] = law(x.data(), k).cdf;
    return uniform;
  };
  return {std::move(name), {log_density, all_within(size, low, high)}, {size, {}, to_uniform}};
}

inline known_box ellipsoid(std::string name, int size, double aspect, double spread, double distance) {
  const auto shape = hard_gaussian(size, aspect, spread, distance, 1);
  const auto log_density = [=](const double* x) {
    return shape(Eigen::VectorXd(Eigen::Map<const Eigen::VectorXd>(x, size)));
  };
  return {std::move(name), {log_density, all_within(size, -infinity, infinity)}, shape.law()};
}

inline known_box banana(int size, double bend) {
  return chained(detail::message("banana, bend ", bend), size, [=](const double* x, int k) {
    return gaussian(x[k], k % 2 == 0 ? 0 : bend * square(x[k - 1]), 1);
  });
}

inline known_box funnel(int size, double sd) {
  return chained(detail::message("funnel, sd ", sd), size,
                 [=](const double* x, int k) { return gaussian(x[k], 0, k == 0 ? sd : std::exp(x[0] / 2)); });
}

inline known_box gumbel(int size) {
  return chained("Gumbel chain", size, [](const double* x, int k) {
    const double z = x[k] - (k == 0 ? 0 : x[k - 1] / 2);
    return conditional{-z - std::exp(-z), std::exp(-std::exp(-z))};
  });
}

inline known_box student(int size) {
  return chained("t, 2 degrees of freedom", size, [](const double* x, int k) {
    const double root = std::sqrt(2 + square(x[k]));
    return conditional{-3 * std::log(root), 0.5 + (x[k] / (2 * root))};
  });
}

inline known_box cauchy(int size) {
  return chained("Cauchy", size, [](const double* x, int k) {
    return conditional{-std::log1p(square(x[k])), 0.5 + (std::atan(x[k]) / std::numbers::pi)};
  });
}

inline known_box exponential(int size, bool declared) {
  const auto law = [](const double* x, int k) {
    return conditional{x[k] > 0 ? -x[k] : -infinity, -std::expm1(-x[k])};
  };
  return chained(declared ? "exponential" : "exponential, bound undeclared", size, law,
                 declared ? 0 : -infinity);
}

inline known_box cube(int size) {
  return chained("uniform", size, [](const double* x, int k) { return conditional{0, x[k]}; }, 0, 1);
}

/// In the first coordinate, a mode of weight `light` and standard deviation `sd` lies `gap` from a unit one.
inline known_box two_modes(int size, double gap, double light, double sd) {
  return chained(detail::message("modes ", gap, " apart, sd 1 and ", sd), size, [=](const double* x, int k) {
    if (k > 0) return gaussian(x[k], 0, 1);
    return mixed(gaussian(x[0], -gap / 2, 1), gaussian(x[0], gap / 2, sd), logit(light));
  });
}

/// 5% of the mass is ten times as wide, in every coordinate at once.
inline known_box halo(int size) {
  return chained("halo", size, [](const double* x, int k) {
    double log_odds = std::log(0.05 / 0.95);
    for (int j = 0; j < k; ++j) log_odds += (0.495 * square(x[j])) - std::numbers::ln10;
    return mixed(gaussian(x[k], 0, 1), gaussian(x[k], 0, 10), log_odds);
  });
}

}  // namespace shapes
}  // namespace mixwell::test
