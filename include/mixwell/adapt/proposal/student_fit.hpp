// A multivariate t, fitted to rounds of draws.
#pragma once

#include <algorithm>
#include <cmath>

#include <mixwell/adapt/walk/shape_search.hpp>
#include <mixwell/adapt/walk/step_factor.hpp>
#include <mixwell/adapt/walk/window.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Its scale is the draws' covariance, so it is a little wider than they are. Like `pareto_tail`, it is a
/// template so that only programs that use it compile it.
template <class Matrix = Eigen::MatrixXd, class Vector = Eigen::VectorXd>
struct student_fit {
  Vector centre;
  step_factor factor;
  double freedom = 4;

  explicit student_fit(Eigen::Index size)
      : centre(Vector::Zero(size)), factor(Vector::Ones(size), Matrix()) {}

  /// Moves towards `points`, in which a chain's `length` snapshots are consecutive columns, and returns their
  /// effective number. It works where the old fit is white, and keeps only the share of each change that
  /// exceeds noise (James and Stein 1961), so that a poor round does not spoil a good fit.
  [[gnu::cold]] double refit(Matrix points, Eigen::Index length) {
    const Eigen::Index size = points.rows();
    for (Eigen::Index k = 0; k < size; ++k) centre[k] = points(k, 0);
    subtract_mean(points);
    for (Eigen::Index n = 0; n < points.cols(); ++n) factor.whiten(&points(0, n));
    Vector sd(size);
    const double effective = measure(points, length, sd);
    const bool dense = size > 1 && size <= shape_search::dense_limit;
    Matrix lower = dense ? cholesky(correlation(points, sd, effective)) : Matrix();

    double squares = 0;
    for (Eigen::Index k = 0; k < size; ++k) squares += square(std::log(sd[k]));
    const double kept = beyond_noise(squares, 0.5 * static_cast<double>(size) / effective);
    for (Eigen::Index k = 0; k < size; ++k) {
      sd[k] = std::pow(sd[k], kept);
      for (Eigen::Index j = 0; j < lower.cols(); ++j) lower(k, j) *= sd[k];
    }
    choose_freedom(points, step_factor(sd, lower));
    for (Eigen::Index j = 0; j < lower.cols(); ++j) factor.colour(&lower(0, j));
    for (Eigen::Index k = 0; k < size; ++k) sd[k] *= factor.diagonal[k];
    factor = step_factor(sd, lower);
    return effective;
  }

  void serialize(archive& archive) { archive(centre, factor, freedom); }

 private:
  static double beyond_noise(double squares, double noise) {
    return squares > noise ? 1 - (noise / squares) : 0;
  }

  void subtract_mean(Matrix& points) {
    for (Eigen::Index k = 0; k < points.rows(); ++k) {
      double sum = 0;
      for (Eigen::Index n = 0; n < points.cols(); ++n) sum += points(k, n) - centre[k];
      centre[k] += sum / static_cast<double>(points.cols());
      for (Eigen::Index n = 0; n < points.cols(); ++n) points(k, n) -= centre[k];
    }
  }

  // Each coordinate is taken for an AR(1) series about the pooled mean, so chains that disagree count for
  // little.
  static double measure(const Matrix& points, Eigen::Index length, Vector& sd) {
    const auto count = static_cast<double>(points.cols());
    double times = 0;
    for (Eigen::Index k = 0; k < points.rows(); ++k) {
      const auto [squares, jumps] = squares_and_jumps(points, k, length);
      sd[k] = std::clamp(std::sqrt(squares / count), 1e-3, 1e6);
      const auto longest = static_cast<double>(length);
      times += jumps > 0 ? std::clamp((4 * squares / jumps) - 1, 1.0, longest) : longest;
    }
    return count * static_cast<double>(points.rows()) / times;
  }

  static Matrix correlation(const Matrix& points, const Vector& sd, double effective) {
    const Eigen::Index size = points.rows();
    Matrix sums = Matrix::Zero(size, size);
    for (Eigen::Index n = 0; n < points.cols(); ++n) add_products(&points(0, n), size, sums.data());
    double squares = 0;
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = j + 1; i < size; ++i)
        squares += square(sums(i, j) /= sd[i] * sd[j] * static_cast<double>(points.cols()));
    }
    const double kept = beyond_noise(squares, 0.5 * static_cast<double>(size * (size - 1)) / effective);
    for (Eigen::Index j = 0; j < size; ++j) {
      sums(j, j) = 1;
      for (Eigen::Index i = j + 1; i < size; ++i) sums(i, j) *= kept;
    }
    return sums;
  }

  // A t has an excess kurtosis of 2 / (freedom - 4), relative to a normal's; this takes twice the draws'.
  // More dimensions need more freedom for the same acceptance.
  void choose_freedom(Matrix& points, const step_factor& change) {
    double second = 0;
    double fourth = 0;
    for (Eigen::Index n = 0; n < points.cols(); ++n) {
      const double squared = change.whiten(&points(0, n));
      second += squared;
      fourth += square(squared);
    }
    const auto size = static_cast<double>(points.rows());
    const double excess =
        (fourth * static_cast<double>(points.cols()) * size / (square(second) * (size + 2))) - 1;
    freedom = 4 + (excess > 1 / (size + 2) ? 1 / excess : size + 2);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
