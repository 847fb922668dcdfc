// The little linear algebra that fitting a metric takes. Eigen's would add many seconds to every compilation.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/core/buffer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Stored by rows, along which every inner loop runs. A template so that only its users compile it.
template <class Real>
class square_matrix {
 public:
  explicit square_matrix(std::size_t size) : values_(size * size), size_(size) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  Real* operator[](std::size_t row) { return values_.data() + (row * size_); }
  const Real* operator[](std::size_t row) const { return values_.data() + (row * size_); }

  [[nodiscard, gnu::noinline]] square_matrix transposed() const {
    square_matrix result(size_);
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t j = 0; j < size_; ++j) result[j][i] = (*this)[i][j];
    }
    return result;
  }

  [[nodiscard, gnu::noinline]] square_matrix times(const square_matrix& right) const {
    square_matrix result(size_);
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t k = 0; k < size_; ++k) {
        if ((*this)[i][k] != 0) add_scaled(result[i], (*this)[i][k], right[k], size_);
      }
    }
    return result;
  }

  /// The upper-triangular R with Rᵀ R = this. It holds NaN if there is none.
  [[nodiscard, gnu::noinline]] square_matrix root() const {
    square_matrix r = *this;
    for (std::size_t i = 0; i < size_; ++i) {
      for (std::size_t k = 0; k < i; ++k) add_scaled(r[i] + i, -r[k][i], r[k] + i, size_ - i);
      const Real inverse = 1 / std::sqrt(r[i][i]);
      for (std::size_t j = 0; j < size_; ++j) r[i][j] = j < i ? 0 : r[i][j] * inverse;
    }
    return r;
  }

  /// This upper-triangular matrix's inverse, times `right`.
  [[nodiscard, gnu::noinline]] square_matrix solve(square_matrix right) const {
    for (std::size_t i = size_; i-- > 0;) {
      for (std::size_t k = i + 1; k < size_; ++k) add_scaled(right[i], -(*this)[i][k], right[k], size_);
      const Real inverse = 1 / (*this)[i][i];
      for (std::size_t j = 0; j < size_; ++j) right[i][j] *= inverse;
    }
    return right;
  }

 private:
  heap_array<Real> values_;
  std::size_t size_;
};

/// By Householder reflections and implicit QR steps (Golub and Van Loan 2013, section 8.3), in no order.
template <class Real>
class symmetric_eigen {
  using matrix = square_matrix<Real>;

 public:
  heap_array<Real> values;
  matrix vectors;  ///< one in each row

  [[gnu::noinline]] explicit symmetric_eigen(matrix a)
      : values(a.size()), vectors(a.size()), beside_(a.size()) {
    const std::size_t size = a.size();
    for (std::size_t i = 0; i < size; ++i) vectors[i][i] = 1;
    for (std::size_t k = 0; k < size; ++k) reflect(a, k);
    // The bound on steps ends the loop if there is a NaN.
    for (std::size_t last = size - 1, steps = 0; last > 0 && steps < 30 * size; ++steps) {
      std::size_t first = last;
      while (first > 0 && !splits_after(first - 1)) --first;
      if (first == last) {
        --last;
      } else {
        chase(first, last);
      }
    }
  }

 private:
  [[nodiscard]] bool splits_after(std::size_t i) const {
    return std::abs(beside_[i]) <= 1e-13 * (std::abs(values[i]) + std::abs(values[i + 1]));
  }

  /// Zeroes row k beyond the element next to the diagonal.
  void reflect(matrix& a, std::size_t k) {
    const std::size_t size = a.size();
    const std::size_t rest = size - k - 1;
    Real* const v = a[k] + k + 1;
    Real norm = 0;
    for (std::size_t i = 0; i < rest; ++i) norm += v[i] * v[i];
    values[k] = a[k][k];
    if (!(norm > 0)) return;
    beside_[k] = -std::copysign(std::sqrt(norm), v[0]);
    const Real weight = 1 / (norm - (beside_[k] * v[0]));
    v[0] -= beside_[k];
    heap_array<Real> scratch(rest + size);
    Real* const w = scratch.data();
    Real* const mixed = w + rest;
    for (std::size_t i = 0; i < rest; ++i) {
      add_scaled(w, weight * v[i], a[k + 1 + i] + k + 1, rest);
      add_scaled(mixed, weight * v[i], vectors[k + 1 + i], size);
    }
    Real overlap = 0;
    for (std::size_t i = 0; i < rest; ++i) overlap += w[i] * v[i];
    add_scaled(w, -weight * overlap / 2, v, rest);
    for (std::size_t i = 0; i < rest; ++i) {
      add_scaled(a[k + 1 + i] + k + 1, -v[i], w, rest);
      add_scaled(a[k + 1 + i] + k + 1, -w[i], v, rest);
      add_scaled(vectors[k + 1 + i], -v[i], mixed, size);
    }
  }

  /// One QR step with Wilkinson's shift, on rows `first` to `last`.
  void chase(std::size_t first, std::size_t last) {
    const Real gap = (values[last - 1] - values[last]) / 2;
    const Real corner = beside_[last - 1] * beside_[last - 1];
    Real x =
        values[first] - values[last] + (corner / (gap + std::copysign(std::sqrt((gap * gap) + corner), gap)));
    Real bulge = beside_[first];
    for (std::size_t k = first; k < last; ++k) {
      const Real length = std::sqrt((x * x) + (bulge * bulge));
      const Real c = length > 0 ? x / length : 1;
      const Real s = length > 0 ? bulge / length : 0;
      if (k > first) beside_[k - 1] = length;
      const Real turned = (s * (values[k + 1] - values[k])) + (2 * c * beside_[k]);
      values[k] += s * turned;
      values[k + 1] -= s * turned;
      x = beside_[k] = (c * turned) - beside_[k];
      bulge = s * beside_[k + 1];
      beside_[k + 1] *= c;
      Real* const upper = vectors[k];
      Real* const lower = vectors[k + 1];
      for (std::size_t j = 0; j < vectors.size(); ++j) {
        const Real above = upper[j];
        upper[j] = (c * above) + (s * lower[j]);
        lower[j] = (c * lower[j]) - (s * above);
      }
    }
  }

  heap_array<Real> beside_;  // the diagonal next to the main one
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
