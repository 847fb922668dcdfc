// The statistical tests that every kernel must pass.
//
// Both turn draws into uniform numbers that are independent under the exact law, and then test the means,
// variances, tails, whole distributions and dependence of those.
#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include <mixwell/run/options.hpp>
#include <mixwell/target/density.hpp>

#include "support/data.hpp"

namespace mixwell::test {

/// A distribution known exactly, as a map from independent uniforms to a point and its inverse (Rosenblatt
/// 1952).
struct known_law {
  Eigen::Index dimension;
  std::function<Eigen::VectorXd(const Eigen::VectorXd&)> from_uniform, to_uniform;
};

[[nodiscard]] known_law gaussian_law(const Eigen::VectorXd& mean, const Eigen::MatrixXd& factor);

/// Skewed, correlated and bounded at once: a is Gumbel; b is normal about 2a with sd 1; c is Weibull with
/// shape 1.5; (d - 2) / 3 is Kumaraswamy(2, 3).
[[nodiscard]] known_law awkward_law();

inline constexpr auto awkward_density = [](auto a, auto b, auto c, auto d) {
  const auto p = (d - 2) / 3;
  return -a - mixwell::exp(-a) - (0.5 * mixwell::square(b - (2 * a))) - (c * mixwell::sqrt(c)) +
         mixwell::log(mixwell::sqrt(c) * p * mixwell::square(1 - (p * p)));
};

template <class F = decltype(awkward_density)>
[[nodiscard]] auto awkward_target(F log_density = awkward_density) {
  return density(log_density, real("a"), real("b"), positive("c"), bounded("d", 2, 5));
}

/// True if the test was passed; prints as the reason if not.
struct verdict {
  std::string failure;

  explicit operator bool() const { return failure.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const verdict& v) {
    return out << (v ? "passed" : v.failure);
  }
};

/// Takes a point for each chain, as columns, and returns where a few transitions lead.
using transitions = std::function<Eigen::MatrixXd(const Eigen::MatrixXd&)>;

/// The invariance test of Gandy and Scott (2020): chains started at exact draws must still be at exact draws,
/// and independent of each other. A right kernel fails fewer than once in 100,000 seeds. One that stands
/// still fails.
[[nodiscard]] verdict keeps_law(const transitions& move, Eigen::Index chains, const known_law& law,
                                std::uint64_t seed);

/// `keeps_law` after the sampler's own warm-up: for one chain, a partly filled pack and a wide pack.
template <class Sampler>
[[nodiscard]] verdict is_invariant(const Sampler& sampler, const known_law& law, std::int64_t steps = 20,
                                   const std::vector<int>& chain_counts = {1, 11, 32}) {
  for (const int count : chain_counts) {
    auto live = sampler.start({.chains = count, .seed = count});
    const auto move = [&](const Eigen::MatrixXd& starts) {
      live.set_state(starts);
      live.step(steps);
      return live.state();
    };
    verdict result = keeps_law(move, count, law, count);
    if (!result) return {result.failure + " with " + std::to_string(count) + " chains"};
  }
  return {};
}

/// Whether long chains, a matrix of draws for each coordinate, are within 5 Monte Carlo standard errors of
/// the law in every statistic, with at least `least_ess` effective draws so that wide error bars cannot pass.
[[nodiscard]] verdict follows_law(const std::vector<Eigen::MatrixXd>& draws, const known_law& law,
                                  double least_ess);

/// `follows_law` for the first quantities of a fit, which must also have no warning.
template <class Fit>
[[nodiscard]] verdict follows(const Fit& fit, const known_law& law, double least_ess = 2000) {
  if (!fit.warnings().empty()) return {fit.warnings().front()};
  std::vector<Eigen::MatrixXd> draws(law.dimension);
  for (std::size_t k = 0; k < draws.size(); ++k) draws[k] = fit.draws(fit.quantities().label(k));
  return follows_law(draws, law, least_ess);
}

/// The Kolmogorov-Smirnov p-value of numbers that should be uniform on (0, 1).
[[nodiscard]] double uniformity(Eigen::VectorXd values);

[[nodiscard]] double normal_cdf(double z);

/// Whether `draws` match row `name` of a posterior's reference.csv in mean, sd and three quantiles, within 5
/// standard errors of the difference.
[[nodiscard]] verdict matches_reference(const Eigen::MatrixXd& draws, const table& reference,
                                        const std::string& name);

}  // namespace mixwell::test
