// Products with the factor of an inverse metric, in lanes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <mixwell/core/dynamics.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A matrix of doubles. Swapping its strides transposes it.
struct matrix_ref {
  enum class part : std::uint8_t { whole, lower, upper };

  const double* first;
  std::size_t rows, columns, row_stride, column_stride;
  part filled = part::whole;  ///< the rest holds zeros
};

template <class T, std::size_t... Row>
[[gnu::always_inline]] inline void multiply_rows(const matrix_ref& a, std::size_t first, const T* from, T* to,
                                                 std::index_sequence<Row...> /*rows*/) {
  const std::size_t begin = a.filled == matrix_ref::part::upper ? first : 0;
  const std::size_t end = a.filled == matrix_ref::part::lower ? first + sizeof...(Row) : a.columns;
  std::array<T, sizeof...(Row)> sums{};
  const double* column = a.first + (first * a.row_stride) + (begin * a.column_stride);
  for (std::size_t j = begin; j < end; ++j, column += j < end ? a.column_stride : 0)
    ((sums[Row] = fma(from[j], column[Row * a.row_stride], sums[Row])), ...);
  ((to[first + Row] = sums[Row]), ...);
}

/// Four rows at a time share their loads, and keep four sums in flight.
template <lane_number T>
[[gnu::noinline]] void multiply(matrix_ref a, const T* from, T* to) {
  std::size_t row = 0;
  for (; row + 4 <= a.rows; row += 4) multiply_rows(a, row, from, to, std::make_index_sequence<4>{});
  for (; row < a.rows; ++row) multiply_rows(a, row, from, to, std::make_index_sequence<1>{});
}

inline constexpr std::size_t most_directions = 32;

/// Stretches `from` along the metric's directions, or undoes that.
template <lane_number T>
[[gnu::noinline]] void stretch(const metric_factor& metric, const T* from, T* to, bool undo = false) {
  const std::size_t size = metric.size();
  std::array<T, most_directions> along;  // NOLINT(*-member-init)
  multiply({metric.directions.data(), metric.rank(), size, size, 1}, from, along.data());
  for (std::size_t k = 0; k < metric.rank(); ++k)
    along[k] *= (undo ? 1 / metric.stretches[k] : metric.stretches[k]) - 1;
  multiply({metric.directions.data(), size, metric.rank(), 1, size}, along.data(), to);
  for (std::size_t i = 0; i < size; ++i) to[i] += from[i];
}

/// `to` = L `from`: a step in whitened coordinates, on the unconstrained scale.
template <lane_number T>
void colour(const metric_factor& metric, const T* from, T* to) {
  const std::size_t size = metric.size();
  if (!metric.triangle.empty()) {
    multiply({metric.triangle.data(), size, size, size, 1, matrix_ref::part::lower}, from, to);
    return;
  }
  if (metric.rank() > 0) stretch(metric, std::exchange(from, to), to);
  const double* const scales = metric.scales.data();
  for (std::size_t i = 0; i < size; ++i) to[i] = from[i] * scales[i];
}

/// `to` = Lᵀ `from`: a gradient, in whitened coordinates.
template <lane_number T>
void whiten_gradient(const metric_factor& metric, const T* from, T* to, T* scratch) {
  const std::size_t size = metric.size();
  if (!metric.triangle.empty()) {
    multiply({metric.triangle.data(), size, size, 1, size, matrix_ref::part::upper}, from, to);
    return;
  }
  T* const scaled = metric.rank() > 0 ? scratch : to;
  const double* const scales = metric.scales.data();
  for (std::size_t i = 0; i < size; ++i) scaled[i] = from[i] * scales[i];
  if (metric.rank() > 0) stretch<T>(metric, scaled, to);
}

/// `to` = L⁻¹ `from`, which undoes `colour`.
template <lane_number T>
void whiten_step(const metric_factor& metric, const T* from, T* to, T* scratch) {
  const std::size_t size = metric.size();
  if (!metric.triangle.empty()) {
    for (std::size_t i = 0; i < size; ++i) {
      const double* const row = &metric.triangle[i * size];
      T rest = from[i];
      for (std::size_t j = 0; j < i; ++j) rest = fma(to[j], -row[j], rest);
      to[i] = rest * (1 / row[i]);
    }
    return;
  }
  T* const scaled = metric.rank() > 0 ? scratch : to;
  for (std::size_t i = 0; i < size; ++i) scaled[i] = from[i] * (1 / metric.scales[i]);
  if (metric.rank() > 0) stretch<T>(metric, scaled, to, true);
}

/// Element (i, j) of L.
[[nodiscard]] inline double factor_element(const metric_factor& metric, std::size_t i, std::size_t j) {
  const std::size_t size = metric.size();
  if (!metric.triangle.empty()) return metric.triangle[(i * size) + j];
  double sum = i == j ? 1 : 0;
  for (std::size_t k = 0; k < metric.rank(); ++k)
    sum += (metric.stretches[k] - 1) * metric.directions[(k * size) + i] * metric.directions[(k * size) + j];
  return metric.scales[i] * sum;
}

/// Element (i, i) of L Lᵀ.
[[nodiscard]] inline double metric_variance(const metric_factor& metric, std::size_t i) {
  const std::size_t size = metric.size();
  double sum = 0;
  if (!metric.triangle.empty()) {
    for (std::size_t j = 0; j <= i; ++j) sum += square(metric.triangle[(i * size) + j]);
    return sum;
  }
  for (std::size_t k = 0; k < metric.rank(); ++k)
    sum += (square(metric.stretches[k]) - 1) * square(metric.directions[(k * size) + i]);
  return square(metric.scales[i]) * (1 + sum);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
