// Gaussian targets of any size, scale and correlation, all of one type so that they compile once.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

#include <mixwell/simd/cholesky.hpp>

#include "support/harness.hpp"

namespace mixwell::test {

struct gaussian {
  Eigen::VectorXd mean;
  Eigen::MatrixXd factor;  ///< lower-triangular, of the covariance

  template <class Vector>
  auto operator()(const Vector& x) const {
    using number = typename Vector::Scalar;
    thread_local vector<number> z;
    z.resize(x.size());
    number squares = 0;
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      number residual = x[i] - mean[i];
      for (Eigen::Index j = 0; j < i; ++j) residual -= factor(i, j) * z[j];
      z[i] = residual / factor(i, i);
      squares += z[i] * z[i];
    }
    return -0.5 * squares;
  }

  [[nodiscard]] auto target() const { return density(*this, real("x", mean.size())); }
  [[nodiscard]] known_law law() const { return gaussian_law(mean, factor); }
};

inline gaussian standard_gaussian(Eigen::Index size) {
  return {Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Identity(size, size)};
}

/// Its principal axes point anywhere and differ in length by `aspect`; its coordinates then differ in scale
/// by `spread`; its mean is `distance` of its own standard deviations from zero.
inline gaussian hard_gaussian(Eigen::Index size, double aspect, double spread, double distance,
                              std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  std::normal_distribution<> normal;
  const auto share = [&](Eigen::Index k) {
    return size == 1 ? 0 : static_cast<double>(k) / static_cast<double>(size - 1);
  };
  Eigen::MatrixXd axes = Eigen::MatrixXd::NullaryExpr(size, size, [&] { return normal(bits); });
  for (Eigen::Index k = 0; k < size; ++k) {
    for (Eigen::Index j = 0; j < k; ++j) axes.col(k) -= axes.col(j).dot(axes.col(k)) * axes.col(j);
    axes.col(k).normalize();
  }
  for (Eigen::Index k = 0; k < size; ++k) axes.col(k) *= std::pow(aspect, -share(k));
  for (Eigen::Index k = 0; k < size; ++k) axes.row(k) *= std::pow(spread, share(k) - 0.5);
  const Eigen::MatrixXd covariance = axes.lazyProduct(axes.transpose());
  gaussian made{Eigen::VectorXd(size), cholesky(covariance)};
  for (Eigen::Index k = 0; k < size; ++k)
    made.mean[k] = distance * normal(bits) * std::sqrt(covariance(k, k));
  return made;
}

}  // namespace mixwell::test
