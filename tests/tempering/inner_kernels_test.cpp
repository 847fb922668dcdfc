// Tempering around a gradient kernel, a compound one, and states in lanes.
#include <cmath>
#include <cstddef>
#include <numbers>

#include "support/catch.hpp"
#include "support/resume.hpp"
#include "support/tempered.hpp"

namespace mw = mixwell;

TEST_CASE("nuts is tuned, saved and reported inside tempering, and every rung has its derived quantities") {
  const auto mu = mw::real("mu");
  const auto model = mw::model(mu.follows(mw::normal(0, 100)), mw::data(3.0).follows(mw::normal(mu, 0.01)),
                               mw::derived("twice", 2 * mu));
  const mw::sampler sampler{model, mw::tempering{mw::nuts{}, {.rungs = 12, .keep_every = 1}}};
  const double exact = -(mw::test::log_two_pi + std::log(1e4) + (9 / 1e4)) / 2;
  for (const int chains : {8, 3}) {
    const auto fit = sampler.run({.chains = chains, .draws = 24'000 / chains, .seed = 1, .threads = 1});
    CHECK(fit.warnings().empty());
    CHECK(fit.log_evidence().mcse < 0.1);
    CHECK(std::abs(fit.log_evidence().value - exact) < 4.5 * fit.log_evidence().mcse);
    CHECK(fit.dynamics().transitions == 24'000);
    for (const std::size_t rung : {0, 1, 11})
      CHECK(fit.ladder().draws(rung, "twice") == 2 * fit.ladder().draws(rung, "mu"));
  }
  CHECK(mw::test::resumes_exactly(sampler, {3}, 600));
  CHECK(mw::test::resumes_exactly(sampler, {8}, std::nullopt));
}

TEST_CASE("a model with a flat prior is tempered around a compound kernel, but has no evidence") {
  const auto mu = mw::real("mu");
  const auto model = mw::model(mw::data(16.0).follows(mw::normal(mu * mu, 1)));
  const mw::sampler sampler{model, mw::tempering{mw::in_turn(mw::slice{}, mw::independence{}), {.rungs = 6}}};
  const auto fit = sampler.run({.seed = 1, .threads = 1, .init = {{"mu", 4}}});
  const Eigen::MatrixXd positive = (fit.draws("mu").array() > 0).cast<double>();
  CHECK(fit.warnings().empty());
  CHECK(std::abs(positive.mean() - 0.5) < 4.5 * mw::mcse_mean(positive));
  CHECK(fit.acceptance_rate("independence") > 0);
  CHECK_THROWS_WITH(fit.log_evidence(), mentions("prior is flat"));
  CHECK_THROWS_WITH(mw::annealed_importance_sample(model), mentions("prior is flat"));
  CHECK(mw::test::resumes_exactly(sampler, {8}));
}

TEST_CASE("one chain's rungs share the lanes of a lattice") {
  using lattice = ising::lattice<double, 4>;
  const auto target =
      mw::lane_state(lattice{}, mw::inverse_temperature(ising::critical), mw::total_energy(ising::energy));
  const auto fit =
      mw::sampler{target, mw::tempering{mw::moves(lattice::sites, ising::flip), {.rungs = 8}}}.run(
          {.chains = 1, .draws = 20'000, .seed = 1});
  const double exact = 16 * (0.9701197162 - std::numbers::ln2);  // Kaufman (1949)
  CHECK(fit.log_evidence().mcse < 0.02);
  CHECK(std::abs(fit.log_evidence().value - exact) < 4.5 * fit.log_evidence().mcse);
}
