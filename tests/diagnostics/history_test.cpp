// The record of every iteration, Neal's example of a normal by Metropolis, and going on with another kernel.
#include <cmath>
#include <cstdint>
#include <numbers>

#include <mixwell/mixwell.hpp>

#include "stored_chains.hpp"

namespace mw = mixwell;
using Eigen::MatrixXd;
using mw::test::close;

namespace {

double well(double x) { return -mw::square(x - 10) / 2; }
double gamma_3(double x) { return (2 * std::log(x)) - x; }

auto sampler_for(double (*f)(double), double low, const mw::random_walk::settings& walk) {
  return mw::sampler{mw::density(f, mw::bounded("x", low, mw::infinity)), mw::random_walk{walk}, mw::trace{},
                     mw::history{}, mw::autocorrelation{15}};
}

const mw::random_walk::settings unit_steps{.scale = 1, .adapt = false};
auto neal() { return sampler_for(well, -100, unit_steps); }

/// Exact draws, made only in about half the lanes at each tick.
struct unhurried_gibbs {
  template <class View>
  void advance(View& view, auto& random, std::int64_t count, auto /*phase*/, auto emit) const {
    using number = typename View::number;
    for (number left = select(view.live(), count, 0); any(left > 0);) {
      const auto finished = (left > 0) & (random.uniform() < 0.5);
      number& x = view.edit_values()[0];
      x = select(finished, 10 + random.normal(), x);
      left -= finished;
      emit(finished, mw::transition<number>{});
    }
  }
  [[nodiscard]] unhurried_gibbs bind(const auto& /*view*/) const { return *this; }
};

}  // namespace

TEST_CASE("Metropolis on a normal has its exact acceptance rate, autocorrelations and errors") {
  constexpr int chains = 400;
  const auto fit = neal().run({.chains = chains, .warmup = 0, .draws = 1000, .seed = 1, .init = {{"x", 0}}});
  const auto settled = fit.over({.from = 51});
  const MatrixXd x = settled.draws("x");
  CHECK(fit.get<mw::history>().accepted({.from = 51}).mean() ==
        Approx(2 / std::numbers::pi * std::atan(2)).margin(0.004));

  const mw::lag_table lags = mw::correlogram(x, 15);
  CHECK(lags.correlation[1] == Approx(0.775).margin(0.007));
  CHECK(lags.correlation[2] == Approx(0.605).margin(0.01));
  CHECK(lags.correlation[5] == Approx(0.294).margin(0.015));
  CHECK(lags.correlation[15] == Approx(0.029).margin(0.015));
  CHECK(lags.cumulative[15] == Approx(8.07).margin(0.35));

  // Errors of all chains together, as errors of one.
  const double per_chain = std::sqrt(chains);
  CHECK(lags.mcse[0] * per_chain == Approx(0.032).margin(0.001));
  CHECK(settled.expectation("x").mcse * per_chain == Approx(0.093).margin(0.008));
  CHECK(mw::batch_error(x, {50}).mcse * per_chain == Approx(0.093).margin(0.008));
  CHECK(mw::batch_error(x.col(0), {50}).batches == 19);
  CHECK(fit.over(mw::iterations::parse("51:%15")).size() == 63);

  const mw::chain_estimate sine = settled.expectation([](double value) { return std::sin(value); }, "x");
  CHECK(sine.ess > 20'000);
  CHECK(std::abs(sine.value + 0.329965) < 4.5 * sine.mcse);
}

TEST_CASE("the history has every iteration, warm-up included, with energies on the declared scale") {
  const int chains = GENERATE(1, 3);
  const auto fit =
      sampler_for(gamma_3, 0, {})
          .run({.chains = chains, .warmup = 200, .draws = 100, .thin = 3, .seed = 2, .init = {{"x", 2}}});
  const auto& history = fit.get<mw::history>();
  REQUIRE(history.last() == 500);
  const MatrixXd x = history.state("x");
  const MatrixXd energy = history.energy();
  const MatrixXd change = history.energy_change();
  const MatrixXd accepted = history.accepted();
  const MatrixXd log_ratio = history.log_ratio();
  const Eigen::Index last = chains - 1;
  CHECK((x(0, last) == 2 && std::isnan(change(0, last))));
  CHECK(x(203, last) == fit.draws("x")(0, last));
  CHECK(accepted.bottomRows(300).mean() == Approx(fit.acceptance_rate()));
  for (Eigen::Index i = 1; i <= 500; ++i) {
    CAPTURE(i);
    const double before = x(i - 1, last);
    REQUIRE(energy(i, last) == Approx(-gamma_3(x(i, last))));
    REQUIRE((accepted(i, last) == 1) == (x(i, last) != before));
    // The walk is on log x, so its ratio has the Jacobian, from which the proposal can be found.
    const double proposed = before * std::exp(log_ratio(i, last) + change(i, last));
    if (std::abs(log_ratio(i, last)) < 1e4)
      REQUIRE(change(i, last) == Approx(gamma_3(before) - gamma_3(proposed)).margin(1e-9));
  }
}

TEST_CASE("a history calls the density no more often, and has no energy change for a block") {
  int calls = 0;
  const auto counted = [&](double x, double y) {
    ++calls;
    return well(x) + well(y);
  };
  const auto target = mw::density(counted, mw::real("x"), mw::real("y"));
  const auto fit = mw::sampler{
      target, mw::at_random{mw::random_walk{unit_steps}, mw::update("x", mw::random_walk{unit_steps})},
      mw::history{}}.run({.chains = 1, .warmup = 0, .draws = 200, .seed = 5, .init = {{"x", 9}, {"y", 9}}});
  CHECK(calls < 205);
  const MatrixXd change = fit.get<mw::history>().energy_change({1});
  const MatrixXd log_ratio = fit.get<mw::history>().log_ratio({1});
  int known = 0;
  for (Eigen::Index i = 0; i < change.size(); ++i) {
    if (std::isnan(change(i))) continue;
    ++known;
    REQUIRE(change(i) == Approx(-log_ratio(i)));
  }
  CHECK((known > 60 && known < 140));
}

TEST_CASE("a history changes no draw, and is saved and continued from inside warm-up") {
  const auto sampler = sampler_for(gamma_3, 0, {});
  const mw::options given{.chains = 2, .warmup = 400, .draws = 50, .seed = 3};
  const auto whole = sampler.run(given);
  CHECK(mw::sampler(mw::density(&gamma_3, mw::bounded("x", 0, mw::infinity)), mw::random_walk{})
            .run(given)
            .draws("x")
            .cwiseEqual(whole.draws("x"))
            .all());
  auto first = sampler.prepare(given);
  first.step(333);
  auto second = sampler.prepare(given);
  second.load(first.save());
  second.draw(50);
  CHECK(second.result()
            .get<mw::history>()
            .energy_change({1})
            .cwiseEqual(whole.get<mw::history>().energy_change({1}))
            .all());
}

TEST_CASE("a run goes on under another kernel, with its draws, diagnostics and random numbers") {
  auto live = neal().start({.chains = 9, .warmup = 0, .seed = 4, .init = {{"x", 0}}});
  live.draw(1000);
  auto same = live.continued_with(mw::random_walk{unit_steps}, 0);
  auto other = live.continued_with(unhurried_gibbs{}, 0);
  live.draw(9000);
  same.draw(9000);
  other.draw(9000);
  CHECK(same.result().draws("x").cwiseEqual(live.result().draws("x")).all());

  const auto fit = other.result();
  const MatrixXd x = fit.draws("x");
  REQUIRE(x.rows() == 10'000);
  CHECK(x.topRows(1000).cwiseEqual(live.result().draws("x").topRows(1000)).all());
  CHECK(mw::ess_mean(x.bottomRows(9000)) > 70'000);
  CHECK(close(fit.get<mw::autocorrelation>()["x"].cumulative[15], mw::correlogram(x, 15).cumulative[15]));
  CHECK_THAT(fit.notes().front(), mentions("kernel was changed after 1000 draws"));
  const auto& history = fit.get<mw::history>();
  CHECK(history.state("x", {1}).cwiseEqual(x).all());
  CHECK(history.log_density()(10'000, 8) == Approx(well(x(9999, 8))));
  CHECK(history.energy_change({1001}).array().isNaN().all());
}
