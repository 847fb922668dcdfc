// Six log densities on the whole real line, each written once for the library and the hand-written loops.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <random>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace mixwell::bench {

template <class Vector>
using element_of = std::remove_cvref_t<decltype(std::declval<const Vector&>()[0])>;

template <std::size_t D>
struct standard_normal {
  static constexpr std::size_t dimension = D;
  std::string name = "normal, d = " + std::to_string(D);
  double scale = 2.38 / std::sqrt(D);

  template <class Vector>
  element_of<Vector> operator()(const Vector& x) const {
    auto squares = x[0] * x[0];
    for (std::size_t i = 1; i < D; ++i) squares += x[i] * x[i];
    return -0.5 * squares;
  }
};

/// The logit of a beta(3, 6) variable.
struct logit_beta {
  static constexpr std::size_t dimension = 1;
  std::string name = "logit of a beta";
  double scale = 1.8;

  template <class Vector>
  element_of<Vector> operator()(const Vector& x) const {
    using std::exp, std::log;
    return (3 * x[0]) - (9 * log(1 + exp(x[0])));
  }
};

/// Non-centred, with mu / 5 and log tau first.
struct eight_schools {
  static constexpr std::size_t dimension = 10;
  std::string name = "eight schools";
  double scale = 0.7;
  std::array<double, 8> y{28, 8, -3, 7, -1, 1, 18, 12};
  std::array<double, 8> inverse_sigma{1. / 15, 1. / 10, 1. / 16, 1. / 11, 1. / 9, 1. / 11, 1. / 10, 1. / 18};

  template <class Vector>
  element_of<Vector> operator()(const Vector& x) const {
    using std::exp, std::log;
    const auto mu = 5 * x[0];
    const auto tau = exp(x[1]);
    auto squares = x[0] * x[0];
    for (std::size_t j = 0; j < 8; ++j) {
      const auto z = (y[j] - mu - (tau * x[j + 2])) * inverse_sigma[j];
      squares += (z * z) + (x[j + 2] * x[j + 2]);
    }
    return x[1] - log(1 + (0.04 * tau * tau)) - (0.5 * squares);
  }
};

struct logistic_regression {
  static constexpr std::size_t dimension = 5;
  std::string name = "logistic regression, 1000 rows";
  double scale = 0.08;
  std::vector<std::array<double, dimension>> rows{1000};  // each negated where the outcome is 1

  logistic_regression() {
    std::mt19937_64 bits(1);
    std::normal_distribution<> normal;
    for (auto& row : rows) {
      double eta = 0;
      for (double& value : row) eta += 0.5 * (value = normal(bits));
      if (!std::bernoulli_distribution(1 / (1 + std::exp(-eta)))(bits)) continue;
      for (double& value : row) value = -value;
    }
  }

  template <class Vector>
  element_of<Vector> operator()(const Vector& beta) const {
    using std::exp, std::log;
    element_of<Vector> total = 0;
    for (const auto& row : rows) {
      auto eta = row[0] * beta[0];
      for (std::size_t k = 1; k < dimension; ++k) eta += row[k] * beta[k];
      total -= log(1 + exp(eta));
    }
    return total;
  }
};

}  // namespace mixwell::bench
