// A positive definite matrix, held as its Cholesky factor, with branch-free triangular solves.
#pragma once

#include <mixwell/distribution/joint.hpp>
#include <mixwell/simd/cholesky.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The matrix L Lᵀ. In a lane where it was given no valid matrix, `log_root` is NaN.
template <class T, int Size>
struct factored {
  using number = T;
  static constexpr int fixed_size = Size;

  matrix<T, Size> lower;
  vector<T, Size> inverse_diagonal;
  T log_root;  ///< half the log determinant

  factored(matrix<T, Size> factor, const truth_of<T>& valid)
      : lower(std::move(factor)), log_root(select(valid, T(0), not_a_number)) {
    inverse_diagonal.resize(size());
    for (Eigen::Index k = 0; k < size(); ++k) {
      inverse_diagonal[k] = 1 / lower(k, k);
      log_root += log(lower(k, k));
    }
    log_root = select(isfinite(log_root), log_root, not_a_number);
  }

  [[nodiscard]] Eigen::Index size() const { return lower.rows(); }

  /// Replaces x by L⁻¹ x. The elements before `first` are taken to be 0, and are not read.
  template <class U>
  void solve(U* x, Eigen::Index first = 0) const {
    for (Eigen::Index column = first; column < size(); ++column) {
      const U solved = x[column] * inverse_diagonal[column];
      x[column] = solved;
      for (Eigen::Index row = column + 1; row < size(); ++row) x[row] -= lower(row, column) * solved;
    }
  }

  /// Replaces x by L⁻ᵀ x.
  template <class U>
  void solve_transposed(U* x) const {
    for (Eigen::Index k = size() - 1; k >= 0; --k) {
      U rest = x[k];
      for (Eigen::Index row = k + 1; row < size(); ++row) rest -= lower(row, k) * x[row];
      x[k] = rest * inverse_diagonal[k];
    }
  }

  /// Replaces x by L x.
  template <class U>
  void multiply(U* x) const {
    for (Eigen::Index column = size() - 1; column >= 0; --column) {
      const U given = x[column];
      x[column] = lower(column, column) * given;
      for (Eigen::Index row = column + 1; row < size(); ++row) x[row] += lower(row, column) * given;
    }
  }

  /// Replaces x by Lᵀ x.
  template <class U>
  void multiply_transposed(U* x) const {
    for (Eigen::Index k = 0; k < size(); ++k) {
      U sum = lower(k, k) * x[k];
      for (Eigen::Index row = k + 1; row < size(); ++row) sum += lower(row, k) * x[row];
      x[k] = sum;
    }
  }
};

template <class T>
[[nodiscard]] T sum_of_squares(const T* x, Eigen::Index size) {
  T sum = 0;
  for (Eigen::Index k = 0; k < size; ++k) sum += square(x[k]);
  return sum;
}

/// B Bᵀ, symmetric to the last bit.
template <class Matrix>
[[nodiscard]] Matrix times_transpose(const Matrix& b) {
  Matrix product = b;
  for (Eigen::Index j = 0; j < b.rows(); ++j) {
    for (Eigen::Index i = j; i < b.rows(); ++i) {
      typename Matrix::Scalar sum = 0;
      for (Eigen::Index k = 0; k < b.cols(); ++k) sum += b(i, k) * b(j, k);
      product(i, j) = product(j, i) = sum;
    }
  }
  return product;
}

enum class matrix_form : bool { symmetric, cholesky_factor };

/// Factors an Eigen matrix. Anything else is already factored, or is a formula's to evaluate first.
template <matrix_form Form, class Given>
[[nodiscard]] decltype(auto) factorize([[maybe_unused]] const char* what, const Given& given) {
  if constexpr (!eigen_expression<Given>) {
    return given;
  } else {
    using T = typename Given::Scalar;
    require(given.rows() == given.cols() && given.rows() > 0, what,
            ": the matrix must be square and not empty, got ", given.rows(), " x ", given.cols());
    matrix<T, Given::RowsAtCompileTime> m = given;
    truth_of<T> valid(true);
    for (Eigen::Index j = 0; j < m.cols(); ++j) {
      for (Eigen::Index i = 0; i < j; ++i) {
        if constexpr (Form == matrix_form::symmetric) {
          // An inverse or a product is symmetric only to rounding.
          valid = both(valid, square(m(i, j) - m(j, i)) <= 1e-12 * m(i, i) * m(j, j));
        } else {
          valid = detail::all_of(valid, m(i, j) == 0, isfinite(m(j, i)));
        }
      }
    }
    if constexpr (Form == matrix_form::symmetric) m = cholesky(m);
    return factored<T, Given::RowsAtCompileTime>(std::move(m), valid);
  }
}

template <class Factor>
using factor_number = typename std::remove_cvref_t<Factor>::number;

}  // namespace mixwell::inline MIXWELL_ABI::detail
