// Expectations, the jackknife, stopping rules and users' diagnostics, through the public sampler.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "stored_chains.hpp"
#include "support/allocations.hpp"

namespace mw = mixwell;
using mw::test::close;
using namespace std::chrono_literals;

namespace {

double bell(double x, double y) { return -(mw::square(x - 1) + (y * y)) / 2; }

auto plane(std::function<double(double, double)> f = bell) {
  return mw::density(std::move(f), mw::real("x"), mw::real("y"));
}

struct largest {
  double x = -mw::infinity;
  void observe(std::span<const double> draw) { x = std::max(x, draw[0]); }
  void merge(const largest& other) { x = std::max(x, other.x); }
};

struct coin {
  static void step(auto& view, auto& random) { view.state()[0] = mw::select(random.uniform() < 0.25, 1, 0); }
};

// One type of sampler with no draws, and one with them, serve every test.
auto streaming(std::function<double(double, double)> f = bell, const mw::random_walk::settings& walk = {}) {
  return mw::sampler{plane(std::move(f)), mw::random_walk{walk}, mw::ess{}, mw::moments{}};
}

const auto sine = [](auto x) { return sin(x); };
const auto product = [](double x, double y) { return x * y; };

const auto& everything() {
  static const mw::sampler sampler{plane(),
                                   mw::random_walk{},
                                   mw::trace{},
                                   largest{},
                                   mw::expectation("sin x", sine, "x"),
                                   mw::expectation("xy", product),
                                   mw::expectation("x2", pow(mw::real("x"), 2)),
                                   mw::expectation("y2", pow(mw::real("y"), 2))};
  return sampler;
}

std::string warnings_of(const auto& fit) {
  std::string all;
  for (const std::string& warning : fit.warnings()) all += warning + '\n';
  return all;
}

void check_covers(const mw::chain_estimate& found, double truth) {
  INFO(found);
  CHECK(found.reliable());
  CHECK(std::abs(found.value - truth) < 4.5 * found.mcse);
}

}  // namespace

TEST_CASE("an expectation is the same streamed and afterwards, as a lambda or a formula") {
  const auto fit = everything().run({.chains = GENERATE(1, 11), .draws = 40'000, .seed = 1});
  const auto check = [](const mw::chain_estimate& streamed, const mw::chain_estimate& afterwards,
                        double truth) {
    check_covers(streamed, truth);
    check_covers(afterwards, truth);
    CHECK(streamed.value == Approx(afterwards.value).margin(1e-12));
    CHECK(close(streamed.mcse, afterwards.mcse, 0.35));
  };
  check(fit.expectation("sin x"), fit.expectation(sine, "x"), std::sin(1) * std::exp(-0.5));
  check(fit.expectation("xy"), fit.expectation(product, "x", "y"), 0);
  check(fit.expectation("x2"), fit.expectation(pow(mw::real("x"), 2)), 2);
  check(fit.expectation("y2"), fit.expectation(pow(mw::real("y"), 2)), 1);
  CHECK(fit.summary()["y2"].mean == fit.expectation("y2").value);
  CHECK(fit.warnings().empty());

  const auto branching = [](auto x) { return x > 1 ? x : -x; };
  const Eigen::MatrixXd x = fit.draws("x");
  CHECK(fit.over().draws(branching, "x")(39'999, x.cols() - 1) == branching(x(39'999, x.cols() - 1)));
  CHECK(fit.over({.from = 51, .to = 1000, .every = 15}).draws(sine, "x")(62, 0) ==
        Approx(std::sin(x(989, 0))));
  CHECK(fit.get<largest>().merged().x == x.maxCoeff());
  CHECK(fit.get<largest>()[0].x == x.col(0).maxCoeff());
  CHECK_THROWS_WITH(fit.expectation(sine, "z"), mentions("unknown name 'z'"));
  CHECK_THROWS_WITH(fit.over({.from = 40'001}), mentions("empty"));
}

TEST_CASE("the jackknife gives a variance the error of the squared deviations") {
  const auto fit = everything().run({.draws = 20'000, .seed = 2});
  const auto variance = [](double x, double squared) { return squared - (x * x); };
  const mw::chain_estimate streamed = fit.jackknife(variance, "x", "x2");
  check_covers(streamed, 1);
  CHECK(close(streamed.mcse, fit.expectation(pow(mw::real("x") - 1, 2)).mcse, 0.3));
  CHECK(close(fit.over().jackknife(variance, "x", pow(mw::real("x"), 2)).mcse, streamed.mcse, 1e-6));
  CHECK(
      close(fit.jackknife([](double a) { return 3 * a; }, "x2").mcse, 3 * fit.expectation("x2").mcse, 1e-6));
  CHECK_THAT(std::string(fit.jackknife([](double a) { return std::log(-a); }, "x2").reason), mentions("NaN"));
  CHECK_FALSE(everything().run({.draws = 60, .seed = 2}).jackknife(variance, "x", "x2").reliable());
}

TEST_CASE("expectations and users' diagnostics are saved and continued to the same bits") {
  auto whole = everything().start({.chains = 9, .seed = 3});
  whole.draw(333);
  auto resumed = everything().prepare({.chains = 9, .seed = 3});
  resumed.load(whole.save());
  whole.draw(667);
  resumed.draw(667);
  CHECK(resumed.result().expectation("y2").mcse == whole.result().expectation("y2").mcse);
  CHECK(resumed.result().get<largest>()[8].x == whole.result().get<largest>()[8].x);
}

TEST_CASE("a run with no draws kept stops at the wanted ESS, in flat memory") {
  const auto fit = streaming().run({.ess = 5000, .seed = 4});
  CHECK(fit.warnings().empty());
  CHECK(fit.get<mw::ess>().ess().minCoeff() >= 5000);
  CHECK(fit.get<mw::ess>().ess().minCoeff() < 10'000);
  CHECK(fit.get<mw::moments>().mean()[0] == fit.summary()["x"].mean);
  check_covers(fit.expectation("x"), 1);
  CHECK(std::isnan(fit.summary()["x"].q50));

  auto live = streaming().start({.seed = 4, .progress = false});
  CHECK(mw::test::allocations_in([&] { live.draw(100'000); }).count == 0);
}

TEST_CASE("with no draws kept, stuck, constant and separate chains still warn, and never meet the rule") {
  const auto spike = [](double x, double y) { return x == 50 ? 0 : bell(x, y); };
  const auto stuck =
      streaming(spike, {.scale = 1, .adapt = false})
          .run({.chains = 3, .warmup = 0, .seed = 1, .init = {{"x", mw::per_chain({0, 50, 1})}}});
  CHECK_THAT(warnings_of(stuck), mentions("Chain 2 is stuck") && mentions("cap"));
  const auto point =
      streaming([](double x, double) { return x == 0.1 ? 0 : -mw::infinity; }, {.scale = 1, .adapt = false})
          .run({.chains = 1, .warmup = 0, .seed = 1, .init = {{"x", 0.1}}});
  CHECK_THAT(warnings_of(point), mentions("No quantity changed") && mentions("cap"));
  const auto modes =
      streaming([](double x, double y) { return bell(std::abs(x) - 30, y); }, {.scale = 1, .adapt = false})
          .run({.chains = 2, .draws = 20'000, .seed = 1, .init = {{"x", mw::per_chain({-30, 30})}}});
  CHECK_THAT(warnings_of(modes), mentions("disagree on x"));
  CHECK_THAT(warnings_of(streaming().run({.draws = 3, .seed = 1})), mentions("too few draws"));
}

TEST_CASE("a run stops at the wanted standard errors, or says that it did not") {
  const auto all = streaming().run({.seed = 5, .mcse = 0.005});
  CHECK(all.warnings().empty());
  CHECK(all.get<mw::ess>().mcse().maxCoeff() <= 0.005);
  CHECK(all.get<mw::ess>().mcse().maxCoeff() > 0.003);
  const auto named = everything().run({.seed = 5, .mcse = {{"sin x", 0.004}}});
  CHECK(named.expectation("sin x").mcse <= 0.004);
  CHECK(named.expectation("x2").mcse > 0.004);
  CHECK(streaming().run({.seed = 5, .mcse = 100}).expectation("x").reliable());

  CHECK_THAT(warnings_of(streaming().run({.draws = 5000, .seed = 5, .mcse = {{"y", 1e-3}}})),
             mentions("wanted .mcse for y"));
  CHECK_THAT(warnings_of(streaming().run({.seed = 5, .mcse = 1e-12})), mentions("would reach its cap"));
  CHECK_THROWS_WITH(streaming().run({.mcse = 0}), mentions("mcse must be positive"));
  CHECK_THROWS_WITH(streaming().run({.mcse = {{"z", 1}}}), mentions("unknown name 'z'"));
}

TEST_CASE("a time limit ends a run with slow steps, in warm-up too") {
  int calls = 0;
  const auto slow = streaming([&](double x, double y) {
    ++calls;
    std::this_thread::sleep_for(2ms);
    return bell(x, y);
  });
  const auto early = slow.run({.chains = 1, .seed = 6, .time_limit = 20ms});
  CHECK(calls <= 12);
  CHECK(early.record().draws == 0);
  CHECK_THAT(warnings_of(early), mentions("time limit ended the run in warm-up"));
  calls = 0;
  CHECK(
      slow.run({.chains = 1, .warmup = 0, .draws = 1000, .seed = 6, .time_limit = 20ms}).record().timed_out);
  CHECK(calls <= 12);
  CHECK_THROWS_WITH(slow.run({.time_limit = -1s}), mentions("time_limit must be positive"));
}

TEST_CASE("a time limit changes only where the run ends") {
  const auto whole = streaming().run({.thin = 7, .ess = 20'000, .seed = 7});
  auto live = streaming().prepare({.thin = 7, .ess = 20'000, .seed = 7, .time_limit = 1ns});
  auto fit = live.draw_until_converged();
  CHECK_THAT(warnings_of(fit), mentions("time limit came before"));
  while (fit.record().timed_out) {
    live.set_time_limit(100us);
    fit = live.draw_until_converged();
  }
  CHECK(fit.record().warmup == whole.record().warmup);
  CHECK(fit.record().draws == whole.record().draws);
  CHECK(fit.summary()["y"].mcse_mean == whole.summary()["y"].mcse_mean);
  CHECK(fit.warnings().empty());
}

TEST_CASE("an expectation alone judges a custom state") {
  const auto first = [](const auto& state) { return state[0]; };
  const mw::sampler sampler{
      mw::lane_state(std::vector{0.0}, mw::observable("n", first)), coin{},
      mw::expectation("twice", [](const auto& state) { return state[0] > 0 ? 2 : 0; }),
      mw::expectation("again", [](const std::vector<double>& state) { return 2 * state[0]; })};
  const auto fit = sampler.run({.seed = 8, .mcse = 0.01});
  check_covers(fit.expectation("twice"), 0.5);
  CHECK(fit.expectation("again").value == fit.expectation("twice").value);
  std::ostringstream out;
  out << fit.summary();
  CHECK_THAT(out.str(), mentions("\ntwice ") && !mentions("\nn ") && mentions("Only the expectations"));
  CHECK_THROWS_WITH(sampler.run({.mcse = {{"n", 0.1}}}), mentions("add ess{}"));
  CHECK_THROWS_WITH(fit.jackknife([](double n) { return n; }, "n"), mentions("add ess{}"));
}
