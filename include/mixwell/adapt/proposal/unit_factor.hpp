// A covariance's factor, split into standard deviations and the factor of the correlations.
#pragma once

#include <cmath>

#include <mixwell/adapt/walk/step_factor.hpp>
#include <mixwell/core/if_used.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct unit_factor {
  Eigen::VectorXd sd;
  Eigen::MatrixXd lower, inverse;

  unit_factor() = default;
  template <class = if_used>
  [[gnu::cold]] explicit unit_factor(const step_factor& factor)
      : sd(factor.diagonal), lower(factor.lower()), inverse(lower) {
    inverse.setIdentity();
    for (Eigen::Index i = 0; i < sd.size(); ++i) {
      lower(i, i) = sd[i];
      for (Eigen::Index k = 0; k < i; ++k) sd[i] = std::hypot(sd[i], lower(i, k));
      for (Eigen::Index k = 0; k <= i; ++k) lower(i, k) /= sd[i];
      inverse(i, i) = sd[i];
      factor.whiten(&inverse(0, i));
    }
  }

  /// Coordinate i of a white point, in standard deviations.
  template <class T>
  [[nodiscard]] T value(Eigen::Index i, const T* white) const {
    T sum = 0;
    for (Eigen::Index j = 0; j <= i; ++j) sum = fma(white[j], lower(i, j), sum);
    return sum;
  }

  /// The derivative by that value of half the point's squared length.
  template <class T>
  [[nodiscard]] T force(Eigen::Index i, const T* white) const {
    T sum = 0;
    for (Eigen::Index j = i; j < sd.size(); ++j) sum = fma(white[j], inverse(j, i), sum);
    return sum;
  }

  /// An element of the inverse of the correlation matrix.
  [[nodiscard]] double precision(Eigen::Index i, Eigen::Index j) const { return force(i, &inverse(0, j)); }

  void serialize(auto& archive) { archive(sd, lower, inverse); }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
