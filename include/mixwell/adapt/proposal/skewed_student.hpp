// A multivariate t with each coordinate bent, so that one side of it may be long and the other short.
#pragma once

#include <cmath>
#include <utility>

#include <mixwell/adapt/walk/step_factor.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/simd/special_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// An offset u from the centre is straightened to y, which has the t distribution. On the short side
/// y = u + b u² / 2, and on the long side u = y - b y² / 2, for that coordinate's bend b. This turns an
/// exponential tail, which is what the unconstrained scale makes of a posterior that reaches a bound, into a
/// normal one.
struct skewed_student {
  Eigen::VectorXd centre;
  step_factor factor{{}, {}};
  double freedom = 4;
  Eigen::VectorXd bends = {};  ///< empty if there are none

  /// At the centre, up to a constant that depends on the dimension alone.
  template <class = if_used>
  [[nodiscard, gnu::cold]] double log_height() const {
    const auto size = static_cast<double>(centre.size());
    double sum = lgamma(lanes<1>((freedom + size) / 2)).lane(0) - lgamma(lanes<1>(freedom / 2)).lane(0);
    for (const double sd : factor.diagonal) sum -= std::log(sd * std::sqrt(freedom));
    return sum;
  }

  /// The fall in log density from the centre to a white point with this sum of squares.
  template <class T>
  [[nodiscard]] T log_kernel(const T& squares) const {
    return -0.5 * (freedom + static_cast<double>(centre.size())) * log(fma(squares, 1 / freedom, 1));
  }

  /// Writes y, and returns the log of the Jacobian.
  template <class T>
  T straighten(const T* point, T* straight) const {
    for (Eigen::Index i = 0; i < centre.size(); ++i) straight[i] = point[i] - centre[i];
    if (bends.size() == 0) return 0;
    T jacobian = 1;
    for (Eigen::Index i = 0; i < centre.size(); ++i) {
      const T bent = bends[i] * straight[i];
      const T root = sqrt(fma(abs(bent), 2, 1));
      const T inverse = 1 / (root * (1 + root));
      straight[i] *= select(bent > 0, fma(bent, 0.5, 1), 2 * root * inverse);
      jacobian *= select(bent > 0, 1 + bent, (1 + root) * inverse);
    }
    return log(jacobian);
  }

  /// Turns white coordinates into a point, in place.
  template <class T>
  void place(T* point) const {
    factor.colour(point);
    for (Eigen::Index i = 0; i < bends.size(); ++i) {
      const T bent = bends[i] * point[i];
      point[i] *= select(bent > 0, 2 / (1 + sqrt(fma(abs(bent), 2, 1))), fma(bent, -0.5, 1));
    }
    for (Eigen::Index i = 0; i < centre.size(); ++i) point[i] += centre[i];
  }

  void serialize(auto& archive) { archive(centre, factor, freedom, bends); }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
