// Sequential Monte Carlo and annealed importance sampling against exact evidence and means.
#include <cmath>
#include <cstdint>

#include "support/catch.hpp"
#include "support/tempered.hpp"

namespace mw = mixwell;
using problem = mw::test::tempered_problem;

namespace {

void check_close(const mw::chain_estimate& found, double exact, double widest) {
  INFO(found << " for " << exact);
  CHECK(found.reliable());
  CHECK(found.mcse < widest);
  CHECK(std::abs(found.value - exact) < 5 * found.mcse);
}

auto anneal(bool resamples, const auto& target, const auto& kernel, const mw::annealing_options& given) {
  return resamples ? mw::sequential_monte_carlo(target, kernel, given)
                   : mw::annealed_importance_sample(target, kernel, given);
}

auto anneal(bool resamples, const problem& posed, const mw::annealing_options& given = {.seed = 1}) {
  return anneal(resamples, posed.target(), mw::random_walk{}, given);
}

}  // namespace

TEST_CASE("annealing gets the evidence and the weights of two far modes") {
  const problem mixture;
  const auto result = anneal(GENERATE(true, false), mixture);
  check_close(result.log_evidence, mixture.log_evidence(), 0.15);
  check_close(result.expectation("x[1]", [](double x) { return x > 0; }), mixture.wide_share(), 0.06);
  CHECK(result.inverse_temperatures.front() == 0);
  CHECK(result.inverse_temperatures.back() == 1);
}

TEST_CASE("annealing gets the evidence of a regression, and of a likelihood that is zero in places") {
  const bool resamples = GENERATE(true, false);
  const problem regression{problem::shape::regression};
  const auto result = anneal(resamples, regression, {.runs = 20, .seed = 1});
  check_close(result.log_evidence, regression.log_evidence(), 0.15);
  check_close(result.expectation("x[10]"), regression.mean(9), 0.001);
  const problem half{problem::shape::half_space};
  check_close(anneal(resamples, half).log_evidence, half.log_evidence(), 0.1);
}

TEST_CASE("annealing gets the partition function of the Ising model") {
  const bool resamples = GENERATE(true, false);
  const auto result = anneal(resamples, mw::test::critical_ising(), mw::moves(256, ising::flip),
                             {.particles = resamples ? 128 : 32, .runs = 20, .seed = 1});
  check_close(result.log_evidence, mw::test::ising_log_evidence, 0.25);
  check_close(result.expectation("energy"), mw::test::ising_energy, 6);
}

TEST_CASE("annealing does not depend on threads, warns of few runs, and refuses a flat prior") {
  const problem half{problem::shape::half_space};
  const auto one = anneal(true, half, {.particles = 20, .runs = 6, .seed = 2, .threads = 1});
  const auto two = anneal(true, half, {.particles = 20, .runs = 6, .seed = 2, .threads = 2});
  CHECK(one.values == two.values);
  CHECK(one.weights == two.weights);
  CHECK(one.weights.size() == 144);
  CHECK_THAT(one.warnings.at(0), mentions("16 runs or more"));
  CHECK_FALSE(one.log_evidence.reliable());
  CHECK_THROWS_WITH(anneal(true, {problem::shape::regression, mw::infinity}), mentions("seems flat"));
  CHECK_THROWS_WITH(anneal(true, half, {.runs = 1}), mentions("runs must be at least 2"));
  CHECK_THROWS_WITH(anneal(true, half, {.particles = 0}), mentions("particles must be at least 1"));
}

TEST_CASE("annealing warns of a prior whose modes the kernel cannot cross") {
  // The random starts, and not the prior, would decide the modes' weights, in every run alike.
  const auto result = anneal(true, {problem::shape::half_space, 0.01, 1}, {.particles = 32, .seed = 1});
  CHECK_THAT(result.warnings.at(0), mentions("could not sample the prior of x[1]"));
  CHECK_FALSE(result.log_evidence.reliable());
}

TEST_CASE("annealing weighs a split posterior, and warns of a prior with mass that no double can show") {
  const bool resamples = GENERATE(true, false);
  const auto run = [&](bool vague) {
    return anneal(resamples, mw::test::share_of_successes(2, 5, vague), mw::random_walk{}, {.seed = 1});
  };
  const auto jumpy = run(false);
  CHECK(jumpy.warnings.empty());
  check_close(jumpy.expectation("theta"), 0.245741, 0.01);
  const auto vague = run(true);
  CHECK_THAT(vague.warnings.at(0), mentions("closer to theta = 0 than a double can show"));
  CHECK_FALSE(vague.log_evidence.reliable());
}
