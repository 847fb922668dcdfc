// Metrics that minimise the Fisher divergence from a standard normal (Seyboldt, Carlson and Carpenter 2026).
//
// With C the scatter of the steps and G that of the gradient's changes, the inverse metric S solves S G S =
// C. On a Gaussian that is exact from a few more jumps than dimensions, even far from equilibrium.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <type_traits>

#include <mixwell/adapt/hamiltonian/jumps.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A coordinate that the jumps say nothing about keeps its scale from `before`.
template <class T>
[[nodiscard]] metric_factor fit_diagonal(const jumps<T>& seen, const metric_factor& before) {
  metric_factor fitted{before.scales};
  for (std::size_t i = 0, size = seen.size(); i < size; ++i) {
    const double scale = std::sqrt(std::sqrt(seen.moment(i, i)) / std::sqrt(seen.moment(size + i, size + i)));
    fitted.scales[i] = scale > 1e-100 && scale < 1e100 ? scale : std::sqrt(metric_variance(before, i));
  }
  return fitted;
}

/// Works in the coordinates of `before`, and shrinks correlations there. So few jumps change little, and
/// successive fits reach condition numbers that one could not.
template <class T>
[[nodiscard]] metric_factor fit_dense(const jumps<T>& seen, const metric_factor& before, std::size_t count) {
  using matrix = square_matrix<std::conditional_t<lane_number<T>, double, T>>;
  const std::size_t size = seen.size();
  jumps<T> white(size, seen.batches() + 1);
  for (std::size_t batch = 0; batch < seen.batches(); ++batch) seen.whiten(before, batch, white.step(batch));
  std::fill_n(white.step(seen.batches()), size, T(0));
  const double shrinkage = 1e-8 + (0.1 * square(static_cast<double>(size) / static_cast<double>(count)));
  matrix steps(size);
  matrix changes(size);
  matrix factor(size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double weight = i == j ? 1 + shrinkage : 1;
      steps[i][j] = steps[j][i] = weight * white.moment(i, j);
      changes[i][j] = changes[j][i] = weight * white.moment(size + i, size + j);
    }
    for (std::size_t j = 0; j < size; ++j) factor[i][j] = factor_element(before, i, j);
  }
  // With G = Rᵀ R, the answer is S = R⁻¹ (R C Rᵀ)^½ R⁻ᵀ.
  const matrix r = changes.root();
  symmetric_eigen middle(r.times(r.times(steps).transposed()));
  for (std::size_t k = 0; k < size; ++k) {
    const double weight = std::sqrt(std::sqrt(middle.values[k]));
    for (std::size_t j = 0; j < size; ++j) middle.vectors[k][j] *= weight;
  }
  // A product of triangles is a triangle, which saves squaring the condition number.
  const bool triangular = before.rank() == 0;
  matrix half = r.solve(middle.vectors.transposed());
  if (!triangular) half = factor.times(half);
  matrix lower = half.times(half.transposed()).root().transposed();
  if (triangular) lower = factor.times(lower);
  return {.scales = before.scales, .triangle = {lower[0], lower[size]}};
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
