// The discrete kernels and the estimators over stored draws, against the exact analysis of finite chains.
#include <cmath>
#include <functional>

#include <mixwell/diagnostics/stored/estimators.hpp>
#include <mixwell/finite.hpp>
#include <mixwell/kernel/moves.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/target/custom_state.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using Eigen::Index;
using Eigen::MatrixXd;

const MatrixXd lopsided{{0.1, 0.6, 0.3, 0}, {0.5, 0.2, 0.2, 0.1}, {0.2, 0.3, 0.1, 0.4}, {0.3, 0.1, 0.6, 0}};
const MatrixXd symmetric{{0, 0.5, 0.25, 0.25}, {0.5, 0, 0.5, 0}, {0.25, 0.5, 0, 0.25}, {0.25, 0, 0.25, 0.5}};
const Eigen::Vector4i energy{0, 3, 1, 2};
constexpr double beta = 0.7;

mw::finite_chain exact_chain(const MatrixXd& proposal) {
  return mw::metropolis_hastings_chain(proposal, (-beta * energy.cast<double>()).array().exp().matrix());
}

/// Draws of the state, when `accepts(i, j, attempt)` judges the proposals.
MatrixXd sampled(const MatrixXd& q, const std::function<bool(Index, Index, mw::attempt&)>& accepts,
                 int thin = 1) {
  const mw::finite_chain proposal(q);
  const auto move = [&](Index& i, mw::attempt& attempt) {
    const Index j = proposal.step(i, attempt.random());
    if (accepts(i, j, attempt)) i = j;
  };
  const auto target =
      mw::custom_state(Index{0}, mw::inverse_temperature(beta), mw::observable("state", std::identity{}));
  return mw::sampler{target, mw::moves(1, move)}
      .run({.warmup = 100, .draws = 50'000, .thin = thin, .seed = 1})
      .draws("state");
}

/// The largest deviation of a transition count from its expectation, in binomial standard deviations. A move
/// that should never happen makes it infinite.
double worst_count(const MatrixXd& draws, const MatrixXd& p) {
  MatrixXd counts = MatrixXd::Zero(p.rows(), p.cols());
  for (const auto& path : draws.colwise()) {
    for (Index t = 1; t < path.size(); ++t)
      ++counts(static_cast<Index>(path[t - 1]), static_cast<Index>(path[t]));
  }
  double worst = 0;
  for (Index i = 0; i < p.rows(); ++i) {
    const double visits = counts.row(i).sum();
    REQUIRE(visits > 10'000);
    for (Index j = 0; j < p.cols(); ++j)
      worst = std::fmax(
          worst, std::abs(counts(i, j) - visits * p(i, j)) / std::sqrt(visits * p(i, j) * (1 - p(i, j))));
  }
  return worst;
}

bool with_hastings(Index i, Index j, mw::attempt& attempt) {
  return attempt.accepts(energy[j] - energy[i], std::log(lopsided(j, i) / lopsided(i, j)));
}
bool by_energy(Index i, Index j, mw::attempt& attempt) { return attempt.accepts(energy[j] - energy[i]); }

}  // namespace

TEST_CASE("Sampled transition counts match the Metropolis-Hastings matrix") {
  const MatrixXd p = exact_chain(lopsided).transitions();
  CHECK(worst_count(sampled(lopsided, with_hastings), p) < 4.5);
  CHECK(worst_count(sampled(lopsided, with_hastings, 2), p.lazyProduct(p)) < 4.5);
  CHECK(worst_count(sampled(symmetric, by_energy), exact_chain(symmetric).transitions()) < 4.5);
  // The test has the power to see a Hastings term left out.
  CHECK(worst_count(sampled(lopsided, by_energy), p) > 20);
}

TEST_CASE("The sampler's standard error is the exact one") {
  const auto chain = exact_chain(lopsided);
  const Eigen::Vector4d state{0, 1, 2, 3};
  const MatrixXd draws = sampled(lopsided, with_hastings);
  const double exact = std::sqrt(chain.asymptotic_variance(state) / static_cast<double>(draws.size()));
  CHECK(std::abs(draws.mean() - chain.stationary().dot(state)) < 4.5 * exact);
  CHECK(mw::mcse_mean(draws) == Approx(exact).epsilon(0.04));
}

TEST_CASE("Estimators of the asymptotic variance are right on average") {
  const mw::finite_chain chain(
      GENERATE(MatrixXd{{0.97, 0.03, 0}, {0.1, 0.6, 0.3}, {0, 0.05, 0.95}},  // slow
               MatrixXd{{0.1, 0.1, 0.8}, {0.1, 0.8, 0.1}, {0.8, 0.1, 0.1}},  // antithetic
               MatrixXd{{0.8, 0.2, 0}, {0, 0.8, 0.2}, {0.2, 0, 0.8}}));      // circling
  const double exact = chain.asymptotic_variance(Eigen::Vector3d{0, 1, 2});
  constexpr int runs = 16;
  mw::generator random(1);
  MatrixXd draws(50'000, 4);
  const auto n = static_cast<double>(draws.size());
  Eigen::Array<double, 7, 1> ratios = Eigen::Array<double, 7, 1>::Zero();
  Index state = 0;
  for (int run = 0; run < runs; ++run) {
    for (double& draw : draws.reshaped()) draw = static_cast<double>(state = chain.step(state, random));
    const auto batched = [&](mw::batching method) {
      return n * mw::square(mw::batch_error(draws, {.length = 1000, .method = method}).mcse);
    };
    const mw::asymptotic_variances geyer = mw::initial_sequence(draws);
    ratios += decltype(ratios){batched(mw::batching::plain),
                               batched(mw::batching::overlapping),
                               batched(mw::batching::lugsail),
                               n * mw::square(mw::mcse_mean(draws)),
                               geyer.positive,
                               geyer.monotone,
                               geyer.convex} /
              (exact * runs);
  }
  CAPTURE(chain.transitions(), ratios);
  // 3200 batches give a variance to 2.5%, and the lugsail to 4%. Geyer's sequences need a reversible chain.
  CHECK((ratios.head<2>() - 1).abs().maxCoeff() < 4.5 * 0.025);
  CHECK(std::abs(ratios[2] - 1) < 4.5 * 0.04);
  if (!chain.reversible()) return;
  CHECK((ratios.tail<3>() - 1).abs().maxCoeff() < 0.05);
  // The ESS is capped at n log10 n, which binds for the antithetic chain.
  const double variance = (draws.array() - draws.mean()).square().mean();
  CHECK(ratios[3] == Approx(std::fmax(1, variance / std::log10(n) / exact)).epsilon(0.05));
}
