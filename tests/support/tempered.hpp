// Targets whose modes and evidence are known exactly.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numbers>

#include <mixwell/mixwell.hpp>

#include "../../examples/ising.hpp"

namespace mixwell::test {

inline const double log_two_pi = std::log(2 * std::numbers::pi);

/// Ten parameters with a normal prior, and one of three likelihoods. They share a type, to compile once.
struct tempered_problem {
  enum class shape : std::uint8_t { mixture, regression, half_space };
  static constexpr int size = 10;
  static constexpr int rows = 20;

  shape likelihood = shape::mixture;
  double prior_sd = 5;     ///< infinite for a flat prior
  double prior_split = 0;  ///< the prior of x[0] has modes at plus and minus this

  /// The mixture's two parts are 25 standard deviations of the wider one apart.
  struct mode {
    double weight, centre, sd;
  };
  static constexpr mode narrow{0.3, -4, 0.7}, wide{0.7, 4, 1};

  /// The regression's columns are orthogonal, with lengths from 0.1 to 100. Its noise has sd 1.
  static double column_length(int k) { return 0.1 * std::pow(10, k / 3.0); }
  static double design(int row, int k) {
    return column_length(k) * std::sqrt(2.0 / rows) *
           std::cos(std::numbers::pi * (row + 0.5) * (k + 1) / rows);
  }
  static double response(int row) { return 3 * std::sin(row * row); }

  [[nodiscard]] auto target() const {
    const auto log_prior = [precision = 1 / square(prior_sd), split = prior_split](const auto& x) {
      return precision * ((split * abs(x[0])) - (0.5 * x.squaredNorm()));
    };
    Eigen::Matrix<double, rows, size + 1> data;
    for (int row = 0; row < rows; ++row) {
      for (int k = 0; k <= size; ++k) data(row, k) = k < size ? design(row, k) : response(row);
    }
    const auto log_likelihood = [kind = likelihood, data](const auto& x) {
      using number = std::remove_cvref_t<decltype(x[0])>;
      if (kind == shape::half_space) return select(x[0] > 0, -x[0], number(-infinity));
      if (kind == shape::mixture) return log_sum_exp(log_part(narrow, x), log_part(wide, x));
      number squares = 0;
      for (int row = 0; row < rows; ++row) {
        number residual = data(row, size);
        for (int k = 0; k < size; ++k) residual -= data(row, k) * x[k];
        squares += square(residual);
      }
      return -0.5 * (squares + (rows * log_two_pi));
    };
    return density(log_prior, log_likelihood, real("x", size));
  }

  /// The evidence that one part of the mixture brings.
  [[nodiscard]] double mass(const mode& part) const {
    const double variance = square(prior_sd) + square(part.sd);
    return part.weight *
           std::exp(-0.5 * size * (log_two_pi + std::log(variance) + (square(part.centre) / variance)));
  }
  [[nodiscard]] double wide_share() const { return mass(wide) / (mass(wide) + mass(narrow)); }

  /// Of the regression's posterior.
  [[nodiscard]] double precision(int k) const { return square(column_length(k)) + (1 / square(prior_sd)); }
  [[nodiscard]] double mean(int k) const {
    double projection = 0;
    for (int row = 0; row < rows; ++row) projection += design(row, k) * response(row);
    return projection / precision(k);
  }

  [[nodiscard]] double log_evidence() const {
    if (likelihood == shape::mixture) return std::log(mass(wide) + mass(narrow));
    if (likelihood == shape::half_space)
      return (square(prior_sd) / 2) + std::log(std::erfc(prior_sd / std::numbers::sqrt2) / 2);
    double total = -0.5 * rows * log_two_pi;
    for (int row = 0; row < rows; ++row) total -= square(response(row)) / 2;
    for (int k = 0; k < size; ++k)
      total += ((square(mean(k)) * precision(k)) - std::log(precision(k) * square(prior_sd))) / 2;
    return total;
  }

 private:
  template <class Vector>
  static Vector::Scalar log_part(const mode& part, const Vector& x) {
    typename Vector::Scalar squares = 0;
    for (int k = 0; k < size; ++k) squares += square(x[k] - part.centre);
    return std::log(part.weight) - (size * (std::log(part.sd) + (log_two_pi / 2))) -
           (squares * (0.5 / square(part.sd)));
  }
};

/// Whether each draw of the mixture is in its wide mode.
[[nodiscard]] inline Eigen::MatrixXd in_wide_mode(const auto& fit) {
  return (fit.draws("x[1]").array() > 0).template cast<double>();
}

/// A share, after `a` successes and `b` failures. Its prior is zero at 0.3, or else `vague`: beta(0.001, 1),
/// which has half of its mass below the least double.
[[nodiscard]] inline auto share_of_successes(double a, double b, bool vague = false) {
  const auto log_prior = [=](auto t) {
    return vague ? -0.999 * log(t) : log(select(t <= 0.3, (10. / 3) - (100 * t / 9), ((100 * t) - 30) / 49));
  };
  return density(log_prior, [=](auto t) { return (a * log(t)) + (b * log(1 - t)); }, bounded("theta", 0, 1));
}

/// The 16 x 16 Ising model at its critical point.
[[nodiscard]] inline auto critical_ising() {
  return custom_state(ising::lattice<std::int8_t, 16>{}, inverse_temperature(ising::critical),
                      total_energy(ising::energy), observable("m", ising::magnetisation));
}
[[nodiscard]] inline auto tempered_ising(const tempering_settings& settings = {}) {
  return sampler{critical_ising(), tempering{moves(256, ising::flip), settings}};
}
/// Kaufman's (1949) ln Z, less that of free spins.
inline constexpr double ising_log_evidence = 256 * (0.9321963150 - std::numbers::ln2);
inline constexpr double ising_energy = 256 * -1.4530648528;

/// Over many seeds, an error in units of its standard error should have mean 0 and root mean square 1.
struct error_scores {
  double count = 0, sum = 0, squares = 0, errors = 0;

  void add(double value, double error, double exact) {
    ++count;
    sum += (value - exact) / error;
    squares += square((value - exact) / error);
    errors += error;
  }
  void print() const {
    std::printf(" %.3f | %.2f | %.2f |", errors / count, sum / count, std::sqrt(squares / count));
  }
};

}  // namespace mixwell::test
