// The quadratic approximation of a log density around a point, with its full Hessian: Laplace's estimate of
// the local mass (Tierney and Kadane 1986), and Newton's step.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/simd/basic_math.hpp>
#include <mixwell/target/view/point_evaluator.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The Hessian is often indefinite at a typical point of a hierarchical model, so it enters by the absolute
/// values of its pivots. Their product is that of the absolute eigenvalues, and a direction that is nearly
/// flat raises the mass whatever its sign.
struct local_quadratic {
  double log_density = 0;
  double log_volume = 0;  ///< minus half the log determinant of the curvature
  double decrement = 0;   ///< gᵀ H⁻¹ g; chi-squared for a draw from a normal
  std::vector<double> newton_step;

  /// Whether the point could be a draw from the approximating normal. The bound on the decrement is exceeded
  /// with probability below exp(-10) (Laurent and Massart 2000).
  [[nodiscard]] bool is_typical() const {
    const auto size = static_cast<double>(newton_step.size());
    return decrement <= size + (2 * std::sqrt(10 * size)) + 20;
  }

  /// Up to a constant that depends on the dimension alone.
  [[nodiscard]] double get_log_mass() const { return log_density + (decrement / 2) + log_volume; }
};

/// For each coordinate, a step of about a tenth of its conditional sd, so that no difference depends on the
/// units. It is empty if a coordinate is flat, or too close to the edge of the support. `axis_values`
/// receives the log densities one step ahead and behind.
[[nodiscard, gnu::cold]] inline std::vector<double> find_difference_steps(point_evaluator& evaluator,
                                                                          std::span<const double> point,
                                                                          double log_density,
                                                                          std::vector<double>& axis_values) {
  constexpr int max_rounds = 12;
  constexpr double max_factor = 1e3;
  const double target_difference = std::max(1e-2, 1e-10 * std::abs(log_density));
  std::vector<double> steps(point.size());
  std::vector<std::size_t> pending(point.size());
  axis_values.resize(2 * point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    steps[i] = point[i] == 0 ? 1e-2 : 1e-2 * std::abs(point[i]);
    pending[i] = i;
  }
  for (int round = 0; round < max_rounds && !pending.empty(); ++round) {
    const auto values =
        evaluator.evaluate(point, 2 * pending.size(), [&](std::size_t k, std::span<double> x) {
          x[pending[k / 2]] += (k % 2 == 0 ? 1 : -1) * steps[pending[k / 2]];
        });
    std::size_t pending_count = 0;
    for (std::size_t k = 0; k < pending.size(); ++k) {
      const std::size_t i = pending[k];
      std::copy_n(&values[2 * k], 2, &axis_values[2 * i]);
      // Where the density is linear, the second term limits its change over a step to about 10.
      const double difference = std::abs(values[2 * k] + values[(2 * k) + 1] - (2 * log_density)) +
                                (1e-4 * square((values[2 * k] - values[(2 * k) + 1]) / 2));
      const double factor = difference < infinity ? std::sqrt(target_difference / difference) : 0.1;
      if (factor > 0.2 && factor < 5) continue;
      // The limit tightens, since a full correction overshoots where the density is far from quadratic.
      const double limit = std::pow(max_factor, 1 - (static_cast<double>(round) / max_rounds));
      steps[i] *= std::clamp(factor, 1 / limit, limit);
      pending[pending_count++] = i;
    }
    pending.resize(pending_count);
  }
  return pending.empty() ? steps : std::vector<double>{};
}

/// Central differences in units of `steps`: minus the Hessian's lower triangle by rows, and then the
/// gradient.
[[nodiscard, gnu::cold]] inline std::vector<double> differentiate_twice(point_evaluator& evaluator,
                                                                        std::span<const double> point,
                                                                        double log_density,
                                                                        std::span<const double> steps,
                                                                        std::span<const double> axis_values) {
  const std::size_t size = point.size();
  std::vector<double> result((size + 1) * size);
  double* const gradient = &result[size * size];
  const auto get_sign = [](std::size_t k) { return k % 2 == 0 ? 1 : -1; };
  if (evaluator.has_gradient()) {
    constexpr double fraction = 1e-2;
    std::vector<double> gradients(2 * size * size);
    const auto write = [&](std::size_t k, std::span<double> x) {
      x[k / 2] += get_sign(k) * fraction * steps[k / 2];
    };
    static_cast<void>(evaluator.evaluate(point, 2 * size, write, gradients.data()));
    for (std::size_t i = 0; i < size; ++i) {
      const double* const ahead = &gradients[2 * i * size];
      const double* const behind = ahead + size;
      gradient[i] = steps[i] * (ahead[i] + behind[i]) / 2;
      for (std::size_t j = 0; j <= i; ++j)
        result[(i * size) + j] = steps[j] * (behind[j] - ahead[j]) / (2 * fraction);
    }
    return result;
  }
  // Abramowitz and Stegun (1964), 25.3.27.
  for (std::size_t i = 0; i < size; ++i) {
    gradient[i] = (axis_values[2 * i] - axis_values[(2 * i) + 1]) / 2;
    const double diagonal = (2 * log_density) - axis_values[2 * i] - axis_values[(2 * i) + 1];
    result[(i * size) + i] = diagonal;
    const auto values = evaluator.evaluate(point, 2 * i, [&](std::size_t k, std::span<double> x) {
      for (const std::size_t j : {i, k / 2}) x[j] += get_sign(k) * steps[j];
    });
    for (std::size_t j = 0; j < i; ++j) {
      const double both = (2 * log_density) - values[2 * j] - values[(2 * j) + 1];
      result[(i * size) + j] = (both - diagonal - result[(j * size) + j]) / 2;
    }
  }
  return result;
}

/// Empty if the curvature cannot be measured at `point`. It takes about 6 d evaluations and 2 d gradients, or
/// d² further evaluations.
[[nodiscard, gnu::cold]] inline std::optional<local_quadratic> fit_local_quadratic(
    point_evaluator& evaluator, std::span<const double> point, double log_density) {
  const std::size_t size = point.size();
  std::vector<double> axis_values;
  const std::vector<double> steps = find_difference_steps(evaluator, point, log_density, axis_values);
  if (steps.empty()) return std::nullopt;
  std::vector<double> matrix = differentiate_twice(evaluator, point, log_density, steps, axis_values);

  // Elimination leaves L D Lᵀ, and L⁻¹ g in the last row.
  local_quadratic fit{.log_density = log_density, .newton_step = std::vector<double>(size)};
  double* const gradient = &matrix[size * size];
  std::vector<double> column(size);
  for (std::size_t k = 0; k < size; ++k) {
    // A pivot that is lost in rounding leaves the mass unbounded, but must still give a finite step.
    const bool is_flat = std::abs(matrix[(k * size) + k]) < 1e-30;
    const double pivot = is_flat ? 1e-30 : matrix[(k * size) + k];
    for (std::size_t i = k + 1; i <= size; ++i) {
      double* const row = &matrix[i * size];
      if (i < size) column[i] = row[k] / pivot;
      if (row[k] != 0) add_scaled(row + k + 1, -row[k], column.data() + k + 1, std::min(i, size - 1) - k);
      if (i < size) row[k] = column[i];
    }
    fit.log_volume += is_flat ? infinity : std::log(steps[k]) - (std::log(std::abs(pivot)) / 2);
    fit.newton_step[k] = gradient[k] / std::abs(pivot);
    fit.decrement += gradient[k] * fit.newton_step[k];
  }
  for (std::size_t i = size; i-- > 0;) {
    add_scaled(fit.newton_step.data(), -fit.newton_step[i], &matrix[i * size], i);
    fit.newton_step[i] *= steps[i];
  }
  if (std::isnan(fit.log_volume) || !std::isfinite(fit.decrement)) return std::nullopt;
  return fit;
}

/// Moves `point` to the best of several multiples of Newton's step, and returns the log density there. A step
/// that predicts a rise of more than `max_rise` is shortened first.
[[nodiscard, gnu::cold]] inline double take_newton_step(point_evaluator& evaluator, std::span<double> point,
                                                        const local_quadratic& fit, double max_rise) {
  constexpr std::size_t length_count = 16;
  const double length = std::min(1.0, 2 * max_rise / fit.decrement);
  const auto write = [&](std::size_t k, std::span<double> x) {
    add_scaled(x.data(), length * std::exp2(4 - static_cast<double>(k)), fit.newton_step.data(), x.size());
  };
  const auto values = evaluator.evaluate(point, length_count, write);
  std::size_t best = length_count;
  double best_value = fit.log_density;
  for (std::size_t k = 0; k < length_count; ++k) {
    if (values[k] > best_value && values[k] < infinity) best_value = values[best = k];
  }
  if (best < length_count) write(best, point);
  return best_value;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
