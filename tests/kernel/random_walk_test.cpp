#include <cmath>
#include <numbers>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/gaussians.hpp"

namespace mw = mixwell;

namespace {

/// The steps of a walk on a flat density, where every one is accepted.
Eigen::MatrixXd steps_of(const mw::random_walk::settings& settings) {
  const mw::test::gaussian flat{Eigen::VectorXd::Zero(2), 1e100 * Eigen::MatrixXd::Identity(2, 2)};
  const auto fit =
      mw::sampler{flat.target(), mw::random_walk{settings}}.run({.warmup = 0, .draws = 5001, .seed = 1});
  Eigen::MatrixXd steps(2, 40'000);
  for (int k = 0; k < 2; ++k) {
    const Eigen::MatrixXd x = fit.draws(fit.quantities().label(k));
    steps.row(k) = (x.bottomRows(5000) - x.topRows(5000)).reshaped();
  }
  return steps;
}

}  // namespace

TEST_CASE("every form of the random walk keeps its target") {
  Eigen::MatrixXd covariance = 0.3 * Eigen::MatrixXd::Identity(4, 4);
  covariance(0, 1) = covariance(1, 0) = 0.2;
  const auto settings = GENERATE_COPY(
      mw::random_walk::settings{}, mw::random_walk::settings{.scale = 0.6, .adapt = false},
      mw::random_walk::settings{.covariance = covariance},
      mw::random_walk::settings{.covariance = covariance, .steps = mw::uniform_steps, .adapt = false},
      mw::random_walk::settings{.steps = mw::student_t_steps(3)});
  const mw::sampler sampler{mw::test::awkward_target(), mw::random_walk{settings}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law()));
  CHECK(mw::test::follows(sampler.run({.draws = 10'000, .thin = 20, .seed = 1}), mw::test::awkward_law()));
}

TEST_CASE("a function of doubles is sampled as well as one of lanes") {
  const mw::sampler sampler{mw::test::awkward_target(mw::scalar(mw::test::awkward_density)),
                            mw::random_walk{}};
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 20, {1, 11}));
  CHECK(mw::test::follows(sampler.run({.ess = 4000, .seed = 1}), mw::test::awkward_law()));
}

TEST_CASE("fixed steps have the law, scale and covariance asked for") {
  const auto uniform = [](const Eigen::MatrixXd& steps, auto cdf) {
    return mw::test::uniformity(steps.reshaped().unaryExpr(cdf)) > 1e-6;
  };
  CHECK(uniform(steps_of({.scale = 3}), [](double x) { return mw::test::normal_cdf(x / 3); }));
  CHECK(
      uniform(steps_of({.scale = 0.1, .steps = mw::uniform_steps}), [](double x) { return 0.5 + (5 * x); }));
  CHECK(uniform(steps_of({.scale = 1, .steps = mw::student_t_steps(2)}),
                [](double x) { return 0.5 + (x / std::sqrt(8 + (4 * x * x))); }));
  Eigen::MatrixXd steps = steps_of({.scale = 2, .covariance = Eigen::MatrixXd{{1, 3}, {3, 25}}});
  steps.row(1) = (steps.row(1) - (3 * steps.row(0))) / 4;
  CHECK(uniform(steps, [](double x) { return mw::test::normal_cdf(x / 2); }));
}

TEST_CASE("unit steps on a unit normal are accepted at the exact rate") {
  const mw::sampler sampler{mw::test::standard_gaussian(1).target(),
                            mw::random_walk{{.scale = 1, .adapt = false}}};
  const auto fit = sampler.run({.draws = 100'000, .seed = 1});
  CHECK(fit.acceptance_rate() == Approx(2 * std::atan(2) / std::numbers::pi).margin(0.003));
}

TEST_CASE("with no help it finds badly scaled, strongly correlated targets from afar") {
  const auto [size, aspect, spread, distance, chains] =
      GENERATE(table<int, double, double, double, int>({{1, 1, 1e12, 1e6, 8},
                                                        {2, 1, 1e12, 0, 8},
                                                        {2, 1e5, 1, 1e4, 1},
                                                        {5, 1e4, 1e12, 1e3, 8},
                                                        {12, 100, 1e4, 100, 8},
                                                        {12, 1, 1, 1e6, 33}}));
  CAPTURE(size, aspect, spread, distance, chains);
  const auto gaussian = mw::test::hard_gaussian(size, aspect, spread, distance, 1);
  const auto fit =
      mw::sampler{gaussian.target(), mw::random_walk{}}.run({.chains = chains, .ess = 3000, .seed = 1});
  CHECK(mw::test::follows(fit, gaussian.law()));
  // The exact covariance gives 0.23 / size in one dimension, rising to 0.33 / size.
  for (const auto& row : fit.summary())
    CHECK(row.ess_bulk / static_cast<double>(chains * fit.record().draws) > 0.13 / size);
}

TEST_CASE("it recovers from a first step at which nothing moves, and fits into a given warm-up") {
  const auto gaussian = mw::test::hard_gaussian(3, 30, 100, 10, 2);
  const auto fit =
      mw::sampler{gaussian.target(), mw::random_walk{{.scale = 1e6}}}.run({.ess = 3000, .seed = 1});
  CHECK(mw::test::follows(fit, gaussian.law()));
  const mw::sampler sampler{gaussian.target(), mw::random_walk{}};
  CHECK(mw::test::follows(sampler.run({.warmup = 1000, .draws = 6000, .seed = 1}), gaussian.law()));
  for (int warmup = 0; warmup < 400; warmup += 1 + (warmup / 8)) {
    const auto brief = sampler.run({.warmup = warmup, .draws = 1, .seed = 1});
    REQUIRE(brief.record().warmup == warmup);
    REQUIRE(brief.draws("x[1]").allFinite());
  }
}

TEST_CASE("tuning is frozen after warm-up") {
  auto gaussian = mw::test::standard_gaussian(2);
  auto live = mw::sampler{gaussian.target(), mw::random_walk{}}.start({.seed = 1});
  gaussian.factor *= 100;
  live.set_target(gaussian.target());
  live.draw(5000);
  CHECK(live.result().acceptance_rate() > 0.97);
}

TEST_CASE("bad settings of the walk are refused") {
  for (const double scale : {0.0, -1.0, mw::infinity, mw::not_a_number}) {
    CHECK_THROWS_WITH(mw::random_walk({.scale = scale}), mentions("scale must be positive and finite"));
  }
  CHECK_THROWS_WITH(mw::random_walk({.steps = mw::student_t_steps(0)}), mentions("degrees of freedom"));
  const auto with = [](const Eigen::MatrixXd& covariance) {
    return mw::random_walk({.covariance = covariance});
  };
  CHECK_THROWS_WITH(with(Eigen::MatrixXd{{1, 2}, {2, 1}}), mentions("not positive definite"));
  CHECK_THROWS_WITH(with(Eigen::MatrixXd{{0.1, 0.3}, {0.3, 0.9}}), mentions("not positive definite"));
  CHECK_THROWS_WITH(with(Eigen::MatrixXd{{1, 0}, {0.5, 1}}), mentions("not symmetric"));
  CHECK_THROWS_WITH(with(Eigen::MatrixXd{{1, 0}}), mentions("square"));
  CHECK_THROWS_WITH(with(Eigen::MatrixXd::Constant(1, 1, mw::not_a_number)), mentions("nan"));
  const mw::sampler mismatched{mw::test::standard_gaussian(3).target(),
                               with(Eigen::MatrixXd::Identity(2, 2))};
  CHECK_THROWS_WITH(mismatched.run(), mentions("2 x 2") && mentions("3 scalars"));
}
