// Targets for ensembles, all of one type so that they compile once.
#pragma once

#include <cmath>
#include <cstdint>

#include "support/gaussians.hpp"

namespace mixwell::test {

struct walker_problem {
  enum class shape : std::uint8_t {
    gaussian,
    banana,     ///< x[1] is standard normal, and the others are normal about x[1]^2 with sd 0.5
    two_modes,  ///< a standard normal, and another peak `distance` along x[1], of sd `width` and that
                ///< `weight`
    positive,   ///< independent exponentials, with the bound left undeclared
  };

  shape kind;
  gaussian normal;
  double distance = 0, weight = 0, width = 1;

  template <class Vector>
  auto operator()(const Vector& x) const {
    using number = typename Vector::Scalar;
    if (kind == shape::gaussian) return normal(x);
    number rest = 0;
    if (kind == shape::positive) {
      for (const number& each : x) rest += select(each > 0, each, infinity);
      return -rest;
    }
    for (Eigen::Index i = 1; i < x.size(); ++i)
      rest += kind == shape::banana ? 4 * square(x[i] - square(x[0])) : square(x[i]);
    const number main = -0.5 * (square(x[0]) + rest);
    if (kind == shape::banana) return main;
    const double height = std::log(weight / (1 - weight)) - (static_cast<double>(x.size()) * std::log(width));
    return log_sum_exp(main, height - (0.5 * (square(x[0] - distance) + rest) / (width * width)));
  }

  [[nodiscard]] auto target() const { return density(*this, real("x", normal.mean.size())); }
};

inline walker_problem walker_gaussian(const gaussian& normal) {
  return {walker_problem::shape::gaussian, normal};
}

inline walker_problem two_modes(Eigen::Index size, double distance, double weight, double width = 1) {
  return {walker_problem::shape::two_modes, standard_gaussian(size), distance, weight, width};
}

}  // namespace mixwell::test
