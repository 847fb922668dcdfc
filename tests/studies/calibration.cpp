// Simulation-based calibration (Talts et al. 2018) of the whole pipeline, warm-up and stopping included. The
// log likelihood is ranked too, since parameters alone pass a sampler that ignores the data (Modrák et al.
// 2023).
#include <array>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/harness.hpp"

namespace mw = mixwell;

namespace {

constexpr int groups = 4;
constexpr int rows = 16;
constexpr int fits = 2000;
constexpr std::array labels{"mu", "slope", "tau", "eta[1]", "eta[4]", "log_likelihood"};

using counts = std::array<double, rows>;

/// A hierarchical Poisson regression, whose intercept and slope are correlated.
auto log_rate(int row, const auto& mu, const auto& slope, const auto& tau, const auto& eta) {
  return mu + (slope * (row / 8.0)) + (tau * eta[row % groups]);
}

auto log_likelihood_of(const counts& y) {
  return [y](const auto& mu, const auto& slope, const auto& tau, const auto& eta) {
    auto sum = 0 * mu;
    for (int row = 0; row < rows; ++row)
      sum += mw::poisson_log(log_rate(row, mu, slope, tau, eta)).log_density(y.at(row));
    return sum;
  };
}

/// `weight` is the power to which the likelihood is raised: anything but 1 is a planted fault.
auto posterior(const counts& y, double weight) {
  const auto likelihood = log_likelihood_of(y);
  return mw::density(
      [=](auto mu, auto slope, auto tau, const auto& eta) {
        return mw::normal(0, 1).log_density(mu) + mw::normal(0, 0.5).log_density(slope) +
               mw::normal(0, 0.5).log_density(tau) + mw::normal(0, 1).log_density(eta) +
               (weight * likelihood(mu, slope, tau, eta));
      },
      mw::real("mu"), mw::real("slope"), mw::positive("tau"), mw::real<groups>("eta"),
      mw::derived("log_likelihood", likelihood));
}

/// The least p-value over the quantities, corrected for their number. Fits that warn are ranked like the
/// rest.
double calibration(const char* name, auto run, double weight = 1) {
  std::mt19937_64 bits(1);
  std::normal_distribution<> normal;
  Eigen::MatrixXd ranks(fits, labels.size());
  int warned = 0;
  for (int index = 0; index < fits; ++index) {
    const double mu = normal(bits);
    const double slope = 0.5 * normal(bits);
    const double tau = 0.5 * std::abs(normal(bits));
    const std::array eta{normal(bits), normal(bits), normal(bits), normal(bits)};
    counts y{};
    for (int row = 0; row < rows; ++row)
      y.at(row) = std::poisson_distribution<>(std::exp(log_rate(row, mu, slope, tau, eta)))(bits);
    const std::array truth{mu, slope, tau, eta[0], eta[3], log_likelihood_of(y)(mu, slope, tau, eta)};
    const auto fit = run(posterior(y, weight), mw::options{.seed = index});
    warned += fit.warnings().empty() ? 0 : 1;
    // An ESS of 1000 blurs these shares far less than this many fits could detect, so there is no thinning.
    for (std::size_t k = 0; k < labels.size(); ++k) {
      const Eigen::MatrixXd draws = fit.draws(labels.at(k));
      const auto below = static_cast<double>((draws.array() < truth.at(k)).count());
      ranks(index, static_cast<Eigen::Index>(k)) = (below + 0.5) / static_cast<double>(draws.size() + 1);
    }
  }
  double least = 1;
  std::printf("%s: %d of %d fits warned; p-values", name, warned, fits);
  for (std::size_t k = 0; k < labels.size(); ++k) {
    const double p = mw::test::uniformity(ranks.col(static_cast<Eigen::Index>(k)));
    std::printf(" %s %.2g", labels.at(k), p);
    least = std::min(least, p * labels.size());
  }
  std::puts("");
  return least;
}

}  // namespace

TEST_CASE("true values rank uniformly among the draws") {
  const auto by_default = [](const auto& target, const mw::options& given) {
    return mw::sample(target, given);
  };
  const auto by_nuts = [](const auto& target, const mw::options& given) {
    return mw::sampler{target, mw::nuts{}}.run(given);
  };
  CHECK(calibration("sample", by_default) > 1e-3);
  CHECK(calibration("nuts", by_nuts) > 1e-3);
  CHECK(calibration("sample, with a likelihood 20% too weak", by_default, 0.8) < 1e-3);
}
