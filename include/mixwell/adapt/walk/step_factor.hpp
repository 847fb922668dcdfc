// The shape of a random walk's steps: a Cholesky factor, held as scales times a triangle with ones on its
// diagonal.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/core/archive.hpp>
#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class step_factor {
 public:
  Eigen::VectorXd diagonal;

  /// The lower-triangular `factor`, or, if that is empty, `sd` alone.
  step_factor(Eigen::VectorXd sd, const Eigen::MatrixXd& factor) : diagonal(std::move(sd)) {
    if (factor.size() > 0) take(factor);
  }

  [[nodiscard]] bool correlated() const { return rows_.cols() > 0; }

  [[nodiscard, gnu::cold]] Eigen::MatrixXd lower() const {
    Eigen::MatrixXd factor = zeros(diagonal.size(), diagonal.size());
    for (Eigen::Index i = 0; i < rows_.cols(); ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) factor(i, j) = diagonal[i] * rows_(j, i);
    }
    return factor;
  }

  /// Multiplies by the triangle. `from` may refer to `to`.
  template <class T>
  void correlate(auto from, T* to) const {
    // Four rows at a time share their loads, and keep four sums in flight.
    Eigen::Index end = rows_.cols();
    for (; end >= 4; end -= 4) multiply_rows(from, to, end, std::make_index_sequence<4>{});
    for (; end >= 1; end -= 1) multiply_rows(from, to, end, std::make_index_sequence<1>{});
  }

  /// Multiplies by the whole factor, in place.
  template <class T>
  void colour(T* point) const {
    correlate(point, point);
    for (Eigen::Index i = 0; i < diagonal.size(); ++i) point[i] *= diagonal[i];
  }

  /// Undoes `colour`, and returns the result's squared length.
  template <class T>
  T whiten(T* point) const {
    T squares = 0;
    for (Eigen::Index i = 0; i < diagonal.size(); ++i) {
      T value = point[i] * (1 / diagonal[i]);
      for (Eigen::Index j = 0; j < (correlated() ? i : 0); ++j) value = fma(point[j], -rows_(j, i), value);
      point[i] = value;
      squares = fma(value, value, squares);
    }
    return squares;
  }

  /// An element of the factor, which must be correlated.
  [[nodiscard]] double at(Eigen::Index row, Eigen::Index column) const {
    return diagonal[row] * rows_(column, row);
  }

  void serialize(auto& archive) { archive(diagonal, rows_); }

 private:
  [[gnu::cold]] void take(const Eigen::MatrixXd& factor) {
    rows_ = zeros(factor.rows(), factor.rows());
    bool any_correlation = false;
    for (Eigen::Index i = 0; i < factor.rows(); ++i) {
      diagonal[i] = factor(i, i);
      for (Eigen::Index j = 0; j <= i; ++j) {
        rows_(j, i) = factor(i, j) / factor(i, i);
        any_correlation = any_correlation || (j < i && factor(i, j) != 0);
      }
    }
    if (!any_correlation) rows_.resize(0, 0);
  }

  template <class T, std::size_t... Row>
  [[gnu::always_inline]] void multiply_rows(auto from, T* to, Eigen::Index end,
                                            std::index_sequence<Row...> /*rows*/) const {
    const Eigen::Index first = end - sizeof...(Row);
    const std::array rows{&rows_(0, first + Row)...};
    std::array<T, sizeof...(Row)> sums{};
    for (Eigen::Index j = 0; j < end; ++j) ((sums[Row] = fma(from[j], rows[Row][j], sums[Row])), ...);
    ((to[first + Row] = sums[Row]), ...);
  }

  Eigen::MatrixXd rows_;  // the triangle's transpose, so that each row is contiguous
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
