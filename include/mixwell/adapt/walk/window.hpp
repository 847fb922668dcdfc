// What one window of warm-up says about the target's shape, pooled over chains.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Subtracts each chain's own mean, since the chains need not have met yet. `points` has a column per
/// snapshot, a chain's `length` snapshots side by side.
inline void centre_chains(Eigen::MatrixXd& points, Eigen::Index length) {
  for (Eigen::Index first = 0; first < points.cols(); first += length) {
    for (Eigen::Index k = 0; k < points.rows(); ++k) {
      const double origin = points(k, first);
      double mean = 0;
      for (Eigen::Index n = first; n < first + length; ++n) mean += points(k, n) -= origin;
      mean /= static_cast<double>(length);
      for (Eigen::Index n = first; n < first + length; ++n) points(k, n) -= mean;
    }
  }
}

/// Adds the products of a point's coordinates to a square matrix, below its diagonal.
[[gnu::noinline, gnu::hot]] inline void add_products(const double* point, Eigen::Index size, double* lower) {
  for (Eigen::Index j = 0; j < size; ++j) {
    const double weight = point[j];
    for (Eigen::Index i = j + 1; i < size; ++i) lower[(j * size) + i] += weight * point[i];
  }
}

/// The sum of squares of coordinate `k`, and that of its changes from each snapshot of a chain to the next.
[[nodiscard]] inline std::pair<double, double> squares_and_jumps(const Eigen::MatrixXd& points,
                                                                 Eigen::Index k, Eigen::Index length) {
  double squares = 0;
  double jumps = 0;
  for (Eigen::Index n = 0; n < points.cols(); ++n) {
    squares += square(points(k, n));
    if (n % length != 0) jumps += square(points(k, n) - points(k, n - 1));
  }
  return {squares, jumps};
}

struct window_shape {
  Eigen::VectorXd sd;
  Eigen::MatrixXd correlation;  ///< shrunk towards none by the share of it that is noise
  double excess = 0;            ///< the sum of squared correlations, less what noise would give
  double least_ess = infinity;  ///< of one chain, in the slowest coordinate

  /// `points` are centred, and `unit` is a typical step along each coordinate.
  [[gnu::cold]] window_shape(Eigen::MatrixXd points, Eigen::Index length, const Eigen::VectorXd& unit,
                             bool correlate) {
    level_chains(points, length, unit);
    const Eigen::VectorXd persistence = standardize(points, length);
    for (Eigen::Index k = 0; k < sd.size(); ++k) {
      sd[k] *= unit[k];
      least_ess =
          std::min(least_ess, static_cast<double>(length) * (1 - persistence[k]) / (1 + persistence[k]));
    }
    if (correlate) find_correlation(points, persistence);
  }

 private:
  // Gives every chain the same weight. Otherwise the one furthest from home would decide alone.
  static void level_chains(Eigen::MatrixXd& points, Eigen::Index length, const Eigen::VectorXd& unit) {
    for (Eigen::Index first = 0; first < points.cols(); first += length) {
      double squares = 0;
      for (Eigen::Index n = first; n < first + length; ++n) {
        for (Eigen::Index k = 0; k < points.rows(); ++k) squares += square(points(k, n) /= unit[k]);
      }
      const double weight = squares > 0 ? 1 / std::sqrt(squares) : 0;
      for (Eigen::Index i = first * points.rows(); i < (first + length) * points.rows(); ++i)
        points(i) *= weight;
    }
  }

  // Scales each coordinate to a sum of squares of 1, and returns its autocorrelation at lag 1.
  Eigen::VectorXd standardize(Eigen::MatrixXd& points, Eigen::Index length) {
    sd.resize(points.rows());
    Eigen::VectorXd persistence(points.rows());
    for (Eigen::Index k = 0; k < points.rows(); ++k) {
      const auto [squares, jumps] = squares_and_jumps(points, k, length);
      sd[k] = squares > 0 ? std::sqrt(squares) : 1e-100;
      persistence[k] = squares > 0 ? std::clamp(1 - (jumps / (2 * squares)), 0.0, 0.9999) : 0.9999;
      for (Eigen::Index n = 0; n < points.cols(); ++n) points(k, n) /= sd[k];
    }
    return persistence;
  }

  // The shrinkage is that of Schäfer and Strimmer (2005), with the variance of a correlation between two
  // AR(1) series from Bartlett (1935).
  [[gnu::cold]] void find_correlation(const Eigen::MatrixXd& points, const Eigen::VectorXd& persistence) {
    const Eigen::Index size = points.rows();
    correlation = zeros(size, size);
    for (Eigen::Index n = 0; n < points.cols(); ++n) add_products(&points(0, n), size, correlation.data());
    double total = 0;
    for (Eigen::Index j = 0; j < size; ++j) {
      for (Eigen::Index i = j + 1; i < size; ++i) {
        const double both = persistence[i] * persistence[j];
        const double squared = square(correlation(i, j));
        const double noise =
            square(1 - squared) * (1 + both) / ((1 - both) * static_cast<double>(points.cols()));
        total += 2 * squared;
        excess += 2 * (squared - std::min(noise, 1.0));
      }
    }
    const double kept = excess > 0 ? std::min(excess / total, 1 - 1e-6) : 0;
    for (Eigen::Index j = 0; j < size; ++j) {
      correlation(j, j) = 1;
      for (Eigen::Index i = j + 1; i < size; ++i) correlation(j, i) = correlation(i, j) *= kept;
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
