// Three of the reference posteriors as plain functions of doubles, as their users would write them.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include <mixwell/target/density.hpp>

#include "runge_kutta.hpp"
#include "support/data.hpp"

namespace mixwell::test {

/// All have one type, so that one sampler is compiled for them.
struct black_box {
  std::function<double(const double*)> log_density;
  std::vector<named_bounds> bounds;  ///< in the order of the reference answers

  /// Adds each call to `calls`.
  [[nodiscard]] auto target(std::int64_t& calls) const {
    return density([&calls, f = log_density](const double* x) { return ++calls, f(x); }, parameters(bounds));
  }
};

namespace black_boxes {

inline double log_normal(double x, double mean, double sd) {
  return -std::log(sd) - (square((x - mean) / sd) / 2);
}

inline black_box kidiq(const table& children) {
  return {[score = children.numbers("kid_score"), iq = children.numbers("mom_iq")](const double* x) {
            double squares = 0;
            for (Eigen::Index i = 0; i < iq.size(); ++i) squares += square(score[i] - x[0] - (x[1] * iq[i]));
            return -std::log1p(square(x[2] / 2.5)) - (static_cast<double>(iq.size()) * std::log(x[2])) -
                   (squares / (2 * square(x[2])));
          },
          {{"intercept"}, {"slope"}, {"sigma", 0}}};
}

inline black_box garch(const table& series) {
  return {[y = series.numbers("y")](const double* x) {
            if (x[2] + x[3] >= 1) return -infinity;
            double lp = 0;
            double variance = 0.25;
            for (const double each : y) {
              lp -= (std::log(variance) + (square(each - x[0]) / variance)) / 2;
              variance = x[1] + (x[2] * square(each - x[0])) + (x[3] * variance);
            }
            return lp;
          },
          {{"mu"}, {"alpha0", 0}, {"alpha1", 0, 1}, {"beta1", 0, 1}}};
}

inline black_box lotka_volterra(const table& pelts) {
  const std::array counts{pelts.numbers("hare"), pelts.numbers("lynx")};
  const auto log_density = [counts, years = pelts.numbers("t")](const double* x) {
    double lp = 0;
    for (const int k : {0, 1}) {
      lp += log_normal(x[2 * k], 1, 0.5) + log_normal(x[(2 * k) + 1], 0.05, 0.05);
      lp += log_normal(std::log(x[4 + k]), std::numbers::ln10, 1) + log_normal(std::log(x[6 + k]), -1, 1) -
            std::log(x[4 + k]) - std::log(x[6 + k]);
    }
    const auto slope = [x](const std::array<double, 2>& z) {
      return std::array{(x[0] - (x[1] * z[1])) * z[0], ((x[3] * z[0]) - x[2]) * z[1]};
    };
    runge_kutta animals(slope, std::array{x[4], x[5]});
    for (Eigen::Index t = 0; t < years.size(); ++t) {
      if (!animals.advance_to(years[t]) || animals[0] <= 0 || animals[1] <= 0) return -infinity;
      for (const int k : {0, 1}) lp += log_normal(std::log(counts[k][t]), std::log(animals[k]), x[6 + k]);
    }
    return lp;
  };
  return {log_density,
          {{"alpha", 0},
           {"beta", 0},
           {"gamma", 0},
           {"delta", 0},
           {"hares", 0},
           {"lynxes", 0},
           {"hare_noise", 0},
           {"lynx_noise", 0}}};
}

inline black_box named(const std::string& name, const table& data) {
  if (name == "kidiq") return kidiq(data);
  if (name == "garch") return garch(data);
  detail::require(name == "lotka_volterra", "there is no black box named ", name);
  return lotka_volterra(data);
}

}  // namespace black_boxes
}  // namespace mixwell::test
