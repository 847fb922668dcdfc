// The sweep's model, in any dimension: a standard normal signal, measured with noise and perhaps by counts.
#pragma once

#include <cmath>
#include <cstddef>
#include <random>
#include <type_traits>
#include <vector>

#include <mixwell/mixwell.hpp>

namespace mixwell::bench {

/// x[i] ~ normal(0, 1) and y[i] ~ normal(x[i], sd[i]). With counts, counts[i] ~ poisson(exp(x[i])) too, so
/// that the density spends its time in `exp`; without, it is so cheap that the sampler's own work shows.
struct signal_model {
  int size;
  std::vector<double> y, sd, precision, counts;
  std::vector<double> start;  ///< a typical point

  signal_model(int dimension, bool counted) : size(dimension) {
    std::mt19937_64 bits(static_cast<std::size_t>(dimension));
    std::normal_distribution<> noise;
    for (int i = 0; i < size; ++i) {
      const double x = start.emplace_back(noise(bits));
      sd.push_back(std::uniform_real_distribution<>(0.8, 1.6)(bits));
      precision.push_back(1 / square(sd.back()));
      y.push_back(x + (sd.back() * noise(bits)));
      if (counted) counts.push_back(std::poisson_distribution<>(std::exp(x))(bits));
    }
  }

  /// About the posterior's standard deviation.
  [[nodiscard]] double spread() const { return counts.empty() ? 0.75 : 0.55; }

  /// The one function behind the lambdas and the hand-written loops.
  template <bool WithPrior = true>
  [[nodiscard]] auto log_density(const auto& x) const {
    using std::exp;
    std::remove_cvref_t<decltype(x[0])> total = 0;
    for (int i = 0; i < size; ++i) {
      const auto gap = x[i] - y[i];
      if constexpr (WithPrior) {
        total -= (0.5 * precision[i] * gap * gap) + (0.5 * x[i] * x[i]);
      } else {
        total -= 0.5 * precision[i] * gap * gap;
      }
    }
    for (int i = 0; i < std::ssize(counts); ++i) total += (counts[i] * x[i]) - exp(x[i]);
    return total;
  }

  /// The log density, with its gradient derived by hand.
  double with_slopes(const double* x, double* slopes) const {
    double total = 0;
    for (int i = 0; i < size; ++i) {
      const double gap = x[i] - y[i];
      const double pull = precision[i] * gap;
      total += (pull * gap) + (x[i] * x[i]);
      slopes[i] = -pull - x[i];
    }
    total *= -0.5;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const double rate = std::exp(x[i]);
      total += (counts[i] * x[i]) - rate;
      slopes[i] += counts[i] - rate;
    }
    return total;
  }

  [[nodiscard]] auto as_formula() const {
    const auto x = real("x", size);
    std::vector<int> counted;
    for (int i = 0; i < std::ssize(counts); ++i) counted.push_back(i);
    return model(x.follows(normal(0, 1)), data(y).follows(normal(x, data(sd))),
                 data(counts).follows(poisson_log(at(x, data(counted)))));
  }

  [[nodiscard]] auto as_auto() const {
    return density([this](const auto& x) { return log_density(x); }, real("x", size));
  }

  [[nodiscard]] auto as_double() const {
    return density([this](const double* x) { return log_density(x); }, real("x", size));
  }

  [[nodiscard]] auto as_double_with_gradient() const {
    const auto both = [this, slopes = std::vector<double>(y.size())](const double* x) mutable {
      return std::pair{with_slopes(x, slopes.data()), std::span<const double>(slopes)};
    };
    return density(with_gradient(both), real("x", size));
  }
};

}  // namespace mixwell::bench
