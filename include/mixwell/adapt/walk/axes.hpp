// A basis that is sheared, window by window, until the target's coordinates along it are uncorrelated.
#pragma once

#include <cmath>
#include <span>
#include <utility>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/core/archive.hpp>
#include <mixwell/simd/cholesky.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The lower-triangular L with L Lᵀ = A Aᵀ, found without forming that product.
[[nodiscard, gnu::cold]] inline Eigen::MatrixXd triangular_root(Eigen::MatrixXd lower) {
  const Eigen::Index size = lower.rows();
  // Rotations among the columns (Givens) leave the covariance as it is.
  for (Eigen::Index row = 0; row < size; ++row) {
    for (Eigen::Index column = row + 1; column < size; ++column) {
      if (lower(row, column) == 0) continue;
      const double length = std::hypot(lower(row, row), lower(row, column));
      const double cosine = lower(row, row) / length;
      const double sine = lower(row, column) / length;
      for (Eigen::Index i = row; i < size; ++i) {
        const double kept = (cosine * lower(i, row)) + (sine * lower(i, column));
        lower(i, column) = i == row ? 0 : (cosine * lower(i, column)) - (sine * lower(i, row));
        lower(i, row) = kept;
      }
    }
  }
  for (Eigen::Index j = 0; j < size; ++j) {
    const double sign = std::copysign(1.0, lower(j, j));
    for (Eigen::Index i = j; i < size; ++i) lower(i, j) *= sign;
  }
  return lower;
}

/// The basis is only ever multiplied by well-conditioned shears, and no covariance is formed in the user's
/// coordinates, so scales 1e12 apart in any direction lose no accuracy.
class axes {
 public:
  /// The coordinate axes themselves.
  axes() = default;

  /// The columns of a lower-triangular `factor`.
  [[gnu::cold]] explicit axes(const Eigen::MatrixXd& factor) {
    const Eigen::Index size = factor.rows();
    make_dense(size);
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = j + 1; i < size; ++i) shear(j, i, factor(i, j) / factor(j, j));
    }
  }

  /// A column per axis; empty for the coordinate axes.
  [[nodiscard]] const Eigen::MatrixXd& directions() const { return directions_; }

  /// Replaces each column of `points` by its coordinates along the axes.
  [[gnu::cold]] void project(Eigen::MatrixXd& points) const {
    const Eigen::Index size = directions_.rows();
    if (size == 0) return;
    Eigen::MatrixXd inverse(size, size);
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = 0; i < size; ++i) inverse(i, j) = duals_(j, i);
    }
    Eigen::VectorXd point(size);
    for (Eigen::Index n = 0; n < points.cols(); ++n) {
      double* const column = &points(0, n);
      for (Eigen::Index k = 0; k < size; ++k) point[k] = std::exchange(column[k], 0);
      for (Eigen::Index k = 0; k < size; ++k) add_scaled(column, point[k], inverse.data() + (k * size), size);
    }
  }

  /// Turns the axes so as to remove `correlation` from coordinates with these standard deviations. Each axis
  /// borrows only from those after it in `order`, which must begin with those that roamed most.
  [[gnu::cold]] void decorrelate(const Eigen::MatrixXd& correlation, const Eigen::VectorXd& sd,
                                 std::span<const Eigen::Index> order) {
    const Eigen::Index size = sd.size();
    Eigen::MatrixXd ordered(size, size);
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = 0; i < size; ++i) ordered(i, j) = correlation(order[i], order[j]);
    }
    const Eigen::MatrixXd factor = cholesky(ordered);
    if (std::isnan(factor(size - 1, size - 1))) return;
    if (directions_.size() == 0) make_dense(size);
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = j + 1; i < size; ++i) {
        shear(order[j], order[i], factor(i, j) * sd[order[i]] / (factor(j, j) * sd[order[j]]));
      }
    }
  }

  /// The lower-triangular factor of the covariance that has standard deviation `sd` along each axis.
  [[nodiscard, gnu::cold]] Eigen::MatrixXd factor(const Eigen::VectorXd& sd) const {
    Eigen::MatrixXd lower = directions_;
    const Eigen::Index size = lower.rows();
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = 0; i < size; ++i) lower(i, j) *= sd[j];
    }
    return triangular_root(std::move(lower));
  }

  void serialize(auto& archive) { archive(directions_, duals_); }

 private:
  [[gnu::cold]] void make_dense(Eigen::Index size) {
    directions_ = zeros(size, size);
    for (Eigen::Index k = 0; k < size; ++k) directions_(k, k) = 1;
    duals_ = directions_;
  }

  /// Adds `amount` of axis `from` to axis `to`.
  [[gnu::noinline]] void shear(Eigen::Index to, Eigen::Index from, double amount) {
    add_scaled(&directions_(0, to), amount, &directions_(0, from), directions_.rows());
    add_scaled(&duals_(0, from), -amount, &duals_(0, to), duals_.rows());
  }

  Eigen::MatrixXd directions_;
  Eigen::MatrixXd duals_;  // the transpose of the inverse
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
