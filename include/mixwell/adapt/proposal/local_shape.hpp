// What a climb knows of the log density around its point: axes along which it is roughly a unit normal's.
#pragma once

#include <algorithm>
#include <cmath>

#include <mixwell/adapt/walk/axes.hpp>
#include <mixwell/adapt/walk/step_factor.hpp>
#include <mixwell/simd/cholesky.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The axes are a square root of the inverse Hessian, and all else is measured along them. So the user's
/// units do not matter, and differences can be taken over a fixed share of a standard deviation (Coope 1989).
/// Like `student_fit`, it is a template so that only programs that use it compile it.
template <class Matrix = Eigen::MatrixXd, class Vector = Eigen::VectorXd>
struct local_shape {
  Matrix axes;
  Vector slope;
  Vector step, old_slope;  ///< the last step, and the slope before it

  explicit local_shape(Eigen::Index size = 0)
      : axes(Matrix::Identity(size, size)), slope(Vector::Zero(size)), step(slope), old_slope(slope) {}

  [[nodiscard]] static double inner(const Vector& a, const Vector& b) {
    double sum = 0;
    for (Eigen::Index k = 0; k < a.size(); ++k) sum += a[k] * b[k];
    return sum;
  }

  void add_axis(Vector& to, Eigen::Index axis, double amount) const {
    for (Eigen::Index i = 0; i < to.size(); ++i) to[i] += amount * axes(i, axis);
  }

  [[nodiscard]] Vector along(const Vector& amounts) const {
    Vector sum = Vector::Zero(amounts.size());
    for (Eigen::Index k = 0; k < sum.size(); ++k) add_axis(sum, k, amounts[k]);
    return sum;
  }

  void stretch(Eigen::Index axis, double factor) {
    for (Eigen::Index i = 0; i < axes.rows(); ++i) axes(i, axis) *= factor;
    slope[axis] *= factor;
    old_slope[axis] *= factor;
    step[axis] /= factor;
  }

  /// The BFGS update in product form (Brodlie, Gourlay and Greenstadt 1973), with Powell's (1978) damping.
  void learn_from_step() {
    const double squares = inner(step, step);
    if (!(squares > 0)) return;
    Vector change = old_slope;
    for (Eigen::Index k = 0; k < step.size(); ++k) change[k] -= slope[k];
    const double measured = inner(step, change);
    const double least = 1e-4 * squares;
    if (!(measured > 0)) return;
    const double bend = std::max(measured, least);
    const double kept = measured < least ? (squares - least) / (squares - measured) : 1;
    const Vector moved = along(step);
    const double rise = inner(step, slope);
    for (Eigen::Index k = 0; k < step.size(); ++k) {
      const double damped = (kept * change[k]) + ((1 - kept) * step[k]);
      const double weight = (damped / bend) - (step[k] / std::sqrt(bend * squares));
      for (Eigen::Index i = 0; i < step.size(); ++i) axes(i, k) -= weight * moved[i];
      slope[k] -= weight * rise;
    }
  }

  /// Takes in the lower triangle of minus the Hessian along the axes, with a ridge if it is not positive.
  /// Returns whether it was well conditioned; if not, the differences' errors rule its small eigenvalues.
  bool learn_from_curvature(Matrix curvature) {
    const Eigen::Index size = slope.size();
    Matrix lower = cholesky(curvature);
    bool is_well_conditioned = true;
    for (Eigen::Index k = 0; k < size; ++k)
      is_well_conditioned &= square(lower(k, k)) > 0.02 * curvature(k, k);
    for (double ridge = 1e-3; !(lower(size - 1, size - 1) > 0); ridge *= 4) {
      if (ridge > 100) return false;
      for (Eigen::Index k = 0; k < size; ++k) curvature(k, k) += ridge;
      lower = cholesky(curvature);
    }
    for (Eigen::Index k = 0; k < size; ++k) {
      for (Eigen::Index j = 0; j < k; ++j) {
        for (Eigen::Index i = 0; i < size; ++i) axes(i, k) -= lower(k, j) * axes(i, j);
        slope[k] -= lower(k, j) * slope[j];
      }
      stretch(k, 1 / lower(k, k));
    }
    return is_well_conditioned;
  }

  /// Of the covariance.
  [[nodiscard]] step_factor factor() const { return {slope, triangular_root(axes)}; }

  void serialize(archive& archive) { archive(axes, slope, step, old_slope); }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
