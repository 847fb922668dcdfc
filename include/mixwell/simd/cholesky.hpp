// The Cholesky factor, for any number type and without a branch.
#pragma once

#include <cmath>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The lower-triangular L with L Lᵀ = `symmetric`, of which only the lower triangle is read. In a lane that
/// is not positive definite, the last diagonal element is NaN. Eigen's `llt()` works too, but by replay.
template <class Derived>
[[nodiscard]] typename Derived::PlainObject cholesky(const Eigen::MatrixBase<Derived>& symmetric) {
  using T = typename Derived::Scalar;
  const Eigen::Index size = symmetric.rows();
  detail::require(symmetric.cols() == size, "cholesky: the matrix must be square, got ", size, " x ",
                  symmetric.cols());
  typename Derived::PlainObject factor = symmetric;
  for (Eigen::Index column = 0; column < size; ++column) {
    for (Eigen::Index earlier = 0; earlier < column; ++earlier) {
      const T weight = factor(column, earlier);
      for (Eigen::Index row = column; row < size; ++row) factor(row, column) -= weight * factor(row, earlier);
      factor(earlier, column) = 0;
    }
    const T pivot = factor(column, column);
    factor(column, column) = sqrt(select(pivot > 0, pivot, T(not_a_number)));
    const T inverse = 1 / factor(column, column);
    for (Eigen::Index row = column + 1; row < size; ++row) factor(row, column) *= inverse;
  }
  return factor;
}

namespace detail {

/// The Cholesky factor of a covariance that a user gave, or an error that begins with `what`.
[[nodiscard, gnu::cold]] inline Eigen::MatrixXd covariance_factor(const char* what,
                                                                  const Eigen::MatrixXd& given) {
  const Eigen::Index size = given.rows();
  require(size > 0 && given.cols() == size, what, " must be square and not empty, got ", size, " x ",
          given.cols());
  for (Eigen::Index j = 0; j < size; ++j) {
    for (Eigen::Index i = 0; i < size; ++i) {
      require(std::isfinite(given(i, j)), what, " has ", given(i, j), " in row ", i + 1, ", column ", j + 1);
      // An inverse or a product is symmetric only to rounding.
      const double slack = 1e-6 * std::sqrt(std::abs(given(i, i))) * std::sqrt(std::abs(given(j, j)));
      require(!(std::abs(given(i, j) - given(j, i)) > slack), what, " is not symmetric: row ", i + 1,
              ", column ", j + 1, " is ", given(i, j), ", but its mirror is ", given(j, i));
    }
  }
  Eigen::MatrixXd factor = cholesky(given);
  for (Eigen::Index k = 0; k < size; ++k) {
    require(factor(k, k) > 1e-7 * std::sqrt(given(k, k)), what, " is not positive definite, from row ", k + 1,
            " on");
  }
  return factor;
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
