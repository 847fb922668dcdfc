// Parallel tempering against exact modes and evidence, and what it says when it cannot deliver.
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/gaussians.hpp"
#include "support/resume.hpp"
#include "support/tempered.hpp"

namespace mw = mixwell;
using problem = mw::test::tempered_problem;

namespace {

auto tempered(const problem& given, const mw::tempering_settings& settings = {}) {
  return mw::sampler{given.target(), mw::tempering{mw::random_walk{}, settings}};
}

/// The error must be below `widest`, so that a wide error bar cannot pass.
void check_estimate(const mw::chain_estimate& found, double exact, double widest) {
  INFO(found << " for " << exact);
  CHECK(found.reliable());
  CHECK(found.mcse < widest);
  CHECK(std::abs(found.value - exact) < 4.5 * found.mcse);
}

void check_mean(const Eigen::MatrixXd& draws, double exact, double widest) {
  check_estimate({.value = draws.mean(), .mcse = mw::mcse_mean(draws), .reason = ""}, exact, widest);
}

}  // namespace

TEST_CASE("two far, unequal Gaussians get their weights and evidence from a start in the lighter") {
  const problem mixture;
  const auto fit = tempered(mixture).run({.seed = 1, .threads = 1, .init = {{"x", std::vector(10, -4.0)}}});
  CHECK(fit.warnings().empty());
  check_mean(mw::test::in_wide_mode(fit), mixture.wide_share(), 0.03);
  check_estimate(fit.log_evidence(), mixture.log_evidence(), 0.05);
  CHECK(fit.ladder().round_trips > 1000);
  CHECK(fit.ladder().inverse_temperatures.back() == 0);
  CHECK_THAT(mw::detail::message(fit.summary()), mentions("24 rungs") && mentions("log evidence"));
}

TEST_CASE("every rung of a regression mixes, though prior and posterior differ in shape") {
  const problem regression{problem::shape::regression};
  const auto fit = tempered(regression, {.keep_every = 8}).run({.draws = 8000, .seed = 1, .threads = 1});
  CHECK(fit.warnings().empty());
  check_estimate(fit.log_evidence(), regression.log_evidence(), 0.1);
  check_mean(fit.draws("x[10]"), regression.mean(9), 0.001);
  const mw::ladder_report& ladder = fit.ladder();
  for (std::size_t rung = 0; rung < 23; ++rung) {
    CHECK(std::abs(1 - ladder.swap_rates[rung] - (ladder.barrier / 23)) < 0.2);
    const double precision = (ladder.inverse_temperatures[rung] * 1e4) + (1. / 25);
    const double mean = regression.mean(9) * (1 - (1 / (25 * precision))) * regression.precision(9) / 1e4;
    check_mean((ladder.draws(rung, "x[10]").array() - mean).square() * precision, 1, 0.07);
  }
  CHECK(ladder.draws(23, "x[1]").rows() == 1000);
  CHECK_THROWS_WITH(ladder.draws(24, "x[1]"), mentions("no rung 24"));
}

TEST_CASE("the evidence counts the part of the prior where the likelihood is zero") {
  const problem half{problem::shape::half_space};
  const auto fit = tempered(half, {.rungs = 5}).run({.draws = 10'000, .seed = 1});
  check_estimate(fit.log_evidence(), half.log_evidence(), 0.05);
  CHECK(fit.draws("x[1]").minCoeff() > 0);
}

TEST_CASE("a flat prior is found out: the ladder stops short, and the evidence is refused") {
  const problem flat{problem::shape::regression, mw::infinity};
  const auto fit = tempered(flat, {.rungs = 12}).run({.seed = 1, .threads = 1});
  CHECK(fit.ladder().inverse_temperatures.back() > 0);
  check_mean(fit.draws("x[1]"), flat.mean(0), 0.5);
  CHECK_THROWS_WITH(fit.log_evidence(), mentions("flat or improper"));
}

TEST_CASE("given temperatures are kept, and a ladder with no round trips is a warning") {
  const std::vector beta{1.0, 0.9, 1e-9};
  const auto fit = tempered({problem::shape::regression}, {.inverse_temperatures = beta})
                       .run({.warmup = 3000, .draws = 500, .seed = 1});
  CHECK(fit.ladder().inverse_temperatures == beta);
  CHECK(fit.ladder().round_trips == 0);
  CHECK_THAT(fit.warnings().at(0), mentions("no round trips") && mentions("rungs 1 and 2: use more rungs"));
  CHECK_FALSE(fit.ladder().log_ratios[0].reliable());
  CHECK_THROWS_WITH(fit.log_evidence(), mentions("stops short of the prior"));
  CHECK_THROWS_WITH(fit.ladder().draws(0, "x[1]"), mentions("keep_every"));
}

TEST_CASE("with keep_every, the rungs of a fit with no draws are empty matrices") {
  auto live = tempered({}, {.rungs = 3, .keep_every = 1}).prepare({.warmup = 10, .seed = 1});
  const Eigen::MatrixXd draws = live.result().ladder().draws(0, "x[1]");
  CHECK(draws.rows() == 0);
  CHECK(draws.cols() == 8);
}

TEST_CASE("a tempered run continues to the same bits, on any number of threads") {
  const auto sampler = tempered({}, {.rungs = 5, .swap_every = 3, .keep_every = 2});
  CHECK(mw::test::resumes_exactly(sampler));
  CHECK(mw::test::resumes_exactly(sampler, {8}, std::nullopt));
  CHECK(mw::test::resumes_exactly(tempered({problem::shape::regression, mw::infinity}, {.rungs = 4}), {8}));

  for (const int warmup : {0, 1, 7, 400}) {
    const mw::options given{.chains = 5, .warmup = warmup, .seed = 1, .threads = 2};
    auto pieces = sampler.prepare(given);
    for (int i = 0; i < warmup + 100; ++i) {
      pieces.warming_up() ? pieces.step() : pieces.draw(1);
      const auto saved = pieces.save();
      pieces = sampler.prepare(given);
      pieces.load(saved);
    }
    const auto whole = sampler.run({.chains = 5, .warmup = warmup, .draws = 100, .seed = 1, .threads = 1});
    CHECK(pieces.result().draws("x[1]") == whole.draws("x[1]"));
    CHECK(pieces.result().ladder().kept == whole.ladder().kept);
    CHECK(pieces.result().log_evidence().value == whole.log_evidence().value);
    CHECK(pieces.result().ladder().round_trips == whole.ladder().round_trips);
  }
}

TEST_CASE("the ladder is frozen before the first draw") {
  auto live = tempered({}, {.rungs = 6}).start({.warmup = 2000, .seed = 1});
  live.draw(1);
  const auto before = live.result().ladder().inverse_temperatures;
  CHECK_FALSE(live.result().log_evidence().reliable());
  live.draw(3000);
  CHECK(live.result().ladder().inverse_temperatures == before);
}

TEST_CASE("the Ising model gets its partition function and energy") {
  const auto fit = mw::test::tempered_ising().run({.seed = 1});
  CHECK(fit.warnings().empty());
  check_estimate(fit.log_evidence(), mw::test::ising_log_evidence, 0.1);
  check_mean(fit.draws("energy"), mw::test::ising_energy, 2);
  CHECK(mw::test::tempered_ising({.inverse_temperatures = {1, 0.9, 0.8}})
            .run({.draws = 300, .seed = 1})
            .ladder()
            .round_trips > 0);
}

TEST_CASE("a density in one part is tempered whole, passes the harness, and has no evidence") {
  const mw::sampler sampler{mw::test::awkward_target(),
                            mw::tempering{mw::random_walk{}, {.rungs = 3, .hottest = 0.3}}};
  // Enough steps for the hot rungs to forget one batch of starts before the next.
  CHECK(mw::test::is_invariant(sampler, mw::test::awkward_law(), 60, {3, 8}));
  const auto fit = sampler.run({.draws = 10'000, .thin = 4, .seed = 1});
  CHECK(mw::test::follows(fit, mw::test::awkward_law()));
  CHECK_THROWS_WITH(fit.log_evidence(), mentions("declares no prior"));
}

TEST_CASE("a prior that is zero near the truth splits the posterior, and both parts get their weight") {
  struct answer {
    double a, b, mean, below;
  };
  for (const answer& exact : {answer{2, 5, 0.245741, 0.756596}, answer{20, 50, 0.247963, 0.889373}}) {
    const auto target = mw::test::share_of_successes(exact.a, exact.b);
    const auto fit = mw::sampler{target, mw::tempering{}}.run({.ess = 10'000, .seed = 1, .threads = 1});
    CHECK(fit.warnings().empty());
    check_mean(fit.draws("theta"), exact.mean, 0.003);
    check_mean((fit.draws("theta").array() < 0.3).cast<double>(), exact.below, 0.006);
  }
}

TEST_CASE("the evidence is in doubt where a prior has mass that no double can show") {
  const auto target = mw::test::share_of_successes(2, 5, true);
  const auto fit = mw::sampler{target, mw::tempering{}}.run({.ess = 10'000, .seed = 1, .threads = 1});
  CHECK_THAT(std::string(fit.log_evidence().reason), mentions("nearer to a bound"));
}

TEST_CASE("bad settings of tempering are refused") {
  const auto make = [](const mw::tempering_settings& given) {
    return mw::tempering{mw::random_walk{}, given};
  };
  CHECK_THROWS_WITH(make({.rungs = 1}), mentions("from 2 to 10,000 rungs, got 1"));
  CHECK_THROWS_WITH(make({.hottest = 10}), mentions("hottest is an inverse temperature"));
  CHECK_THROWS_WITH(make({.inverse_temperatures = {0.5, 0.1}}), mentions("rung 0 is 0.5"));
  CHECK_THROWS_WITH(make({.inverse_temperatures = {1, 2}}), mentions("rung 1 is 2"));
  CHECK_THROWS_WITH(make({.rungs = 2, .inverse_temperatures = {1, 0}}), mentions("those or them"));
  CHECK_THROWS_WITH(make({.swap_every = 0}), mentions("swap_every"));
  CHECK_THROWS_WITH(make({.keep_every = -1}), mentions("keep_every"));
}
