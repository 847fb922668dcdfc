// NUTS as the papers state it, by recursion and for one chain, with faults that can be switched on.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>

#include <Eigen/Core>

namespace mixwell::test {

enum class fault : std::uint8_t { none, keeps_invalid_subtree, jumps_inside_subtrees, no_kinetic_energy };

struct recursive_nuts {
  struct point {
    Eigen::VectorXd x, p, g;
    double log_density;
  };
  struct tree {
    point first, last;  ///< in the order in which they were reached
    Eigen::VectorXd momentum_sum;
    bool valid;
  };

  /// Fills in the gradient and the log density.
  std::function<void(point&)> evaluate;
  std::function<double()> uniform;
  double step;
  int max_depth;
  fault planted = fault::none;

  int steps = 0, depth = 0;
  bool turned_only_at_seam = false;
  point offered = {};
  double initial_energy = 0, new_weight = 0;

  Eigen::VectorXd transition(const Eigen::VectorXd& x, const Eigen::VectorXd& momentum) {
    point chosen{x, momentum, x, 0};
    evaluate(chosen);
    initial_energy = energy(chosen);
    tree whole{chosen, chosen, momentum, true};
    double weight = 1;
    double signed_step = step;
    for (steps = depth = 0; depth < max_depth && whole.valid; ++depth) {
      if (uniform() < 0.5) {
        signed_step = -signed_step;
        std::swap(whole.first, whole.last);
      }
      new_weight = 0;
      const tree added = build(whole.last, depth, signed_step);
      const bool usable = added.valid || planted == fault::keeps_invalid_subtree;
      if (uniform() * weight < new_weight && usable) chosen = offered;
      if (!added.valid) break;
      weight += new_weight;
      whole = join(whole, added);
    }
    return chosen.x;
  }

  [[nodiscard]] double energy(const point& at) const {
    return (planted == fault::no_kinetic_energy ? 0 : at.p.squaredNorm() / 2) - at.log_density;
  }

  tree build(point at, int height, double h) {  // NOLINT(misc-no-recursion)
    if (height > 0) {
      tree earlier = build(at, height - 1, h);
      if (!earlier.valid) return earlier;
      tree later = build(earlier.last, height - 1, h);
      return later.valid ? join(earlier, later) : later;
    }
    at.p += h / 2 * at.g;
    at.x += h * at.p;
    evaluate(at);
    at.p += h / 2 * at.g;
    ++steps;
    const bool sound = energy(at) - initial_energy < 1000;
    const double own = sound ? std::exp(initial_energy - energy(at)) : 0;
    const double rival = planted == fault::jumps_inside_subtrees ? new_weight : new_weight + own;
    if (uniform() * rival < own) offered = at;
    new_weight += own;
    return {at, at, at.p, sound};
  }

  tree join(const tree& left, const tree& right) {
    const auto straight = [](const point& a, const point& b, const Eigen::VectorXd& sum) {
      return a.p.dot(sum) > 0 && b.p.dot(sum) > 0;
    };
    const Eigen::VectorXd sum = left.momentum_sum + right.momentum_sum;
    const bool overall = straight(left.first, right.last, sum);
    const bool seam = straight(left.first, right.first, left.momentum_sum + right.first.p) &&
                      straight(left.last, right.last, right.momentum_sum + left.last.p);
    turned_only_at_seam = turned_only_at_seam || (overall && !seam);
    return {left.first, right.last, sum, overall && seam};
  }
};

}  // namespace mixwell::test
