// Moves of custom states: their Metropolis test, their running energy, and the faults that they must report.
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <set>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using measure = std::function<double(const int&)>;
using move = std::function<void(int&, mw::attempt&)>;

/// Poisson with mean 3, at an inverse temperature of 1.
double poisson_energy(int n) { return n < 0 ? mw::infinity : std::lgamma(n + 1) - (n * std::log(3)); }

auto counter(int start = 0, double beta = 1, const measure& energy = poisson_energy) {
  return mw::custom_state(start, mw::observable("n", [](int n) { return n; }), mw::total_energy(energy),
                          mw::inverse_temperature(beta));
}

/// Goes up or down by one, and reports `report(new state, true change)`.
move walk(const std::function<double(int, double)>& report = [](int, double change) { return change; }) {
  return [=](int& n, mw::attempt& attempt) {
    const int to = n + (2 * attempt.below(2)) - 1;
    if (attempt.accepts(report(to, poisson_energy(to) - poisson_energy(n)))) n = to;
  };
}

auto run(const move& each, const mw::options& options = {.seed = 1}) {
  return mw::sampler{counter(), mw::moves(4, each)}.run(options);
}

double errors_from(const mw::fit<mw::trace>& fit, const char* name, double exact) {
  const auto row = fit.summary()[name];
  return std::abs(row.mean - exact) / row.mcse_mean;
}

// Independent oscillators, whose number is set at run time.
auto springs(double beta = 2) {
  const auto energy = [](const auto& x) {
    auto sum = 0 * x[0];
    for (const auto& each : x) sum += each * each / 2;
    return sum;
  };
  const auto positive = [](const auto& x) {
    if (x[0] > 0) return 1;
    return 0;
  };
  return mw::lane_state([](mw::generator& random) { return std::vector{random.normal(), 5.0, -5.0}; },
                        mw::total_energy(energy), mw::observable("positive", positive),
                        mw::inverse_temperature(beta));
}

/// Its energy change is NaN beyond `limit`.
struct nudge {
  double limit = mw::infinity;

  void operator()(auto& x, auto& attempt) const {
    auto& moved = x[attempt.site(x.size())];
    const auto to = moved + ((attempt.below(3) - 1) * attempt.uniform() * 2);
    const auto change = mw::select(to > limit, mw::not_a_number, ((to * to) - (moved * moved)) / 2);
    moved = mw::select(attempt.accepts(change), to, moved);
  }
};

template <class T>
struct with_a_count {
  T x;
  int count;
};

}  // namespace

TEST_CASE("whole energy changes are accepted with the Metropolis chance") {
  mw::generator random(1);
  constexpr std::size_t cells = mw::detail::acceptance_table::cells;
  mw::detail::acceptance_table table;
  for (const double beta : {0.0, 1e-30, 1e-6, 0.01, 0.44, std::numbers::ln2, 7.0, 1e300}) {
    table.set_inverse_temperature(beta);
    for (const std::int64_t change : {-1'000'000, -1, 0, 1, 2, 8, 300, 1'000'000}) {
      // Each cell is tried in turn, so the only noise is from the one that is open.
      constexpr int rounds = 250;
      double accepted = 0;
      for (std::size_t i = 0; i < rounds * cells; ++i) accepted -= table.accepts(change, i % cells, random);
      CAPTURE(beta, change);
      CHECK(std::abs((accepted / rounds) - (cells * std::min(1.0, std::exp(-beta * change)))) <
            5 * 0.5 / std::sqrt(rounds));
    }
  }
}

TEST_CASE("the rough logarithm keeps its stated error") {
  double worst = 0;
  for (double x = 0x1p-53; x < 1; x *= 1.0001) {
    worst = std::max(worst, std::abs(mw::detail::rough_log(mw::lanes<8>(x)).lane(3) - std::log(x)));
  }
  CHECK(worst < mw::detail::rough_log_error);
}

TEST_CASE("below is uniform where a third of the raw numbers would be favoured") {
  const auto target = mw::custom_state(0, mw::observable("n", [](int n) { return n; }));
  const move draw = [](int& n, mw::attempt& attempt) {
    n = 0;
    for (int i = 0; i < 3; ++i) n += attempt.below(3U << 30) % 3 == 0 ? 1 : 0;
  };
  const auto fit = mw::sampler{target, mw::updates(1, draw)}.run({.ess = 20'000, .seed = 1});
  CHECK(errors_from(fit, "n", 1) < 4.5);
  CHECK(fit.summary()["n"].sd == Approx(std::sqrt(2. / 3)).epsilon(0.03));
  CHECK(fit.acceptance_rate() == 1);
}

TEST_CASE("a move that is not symmetric needs its Hastings term") {
  const auto biased = [](double weight) -> move {
    return [=](int& n, mw::attempt& attempt) {
      const int step = attempt.uniform() < 0.3 ? 1 : -1;
      if (attempt.accepts(poisson_energy(n + step) - poisson_energy(n), weight * step * std::log(0.7 / 0.3)))
        n += step;
    };
  };
  CHECK(errors_from(run(biased(1), {.ess = 10'000, .seed = 1}), "n", 3) < 4.5);
  CHECK(errors_from(run(biased(0), {.ess = 10'000, .seed = 1}), "n", 3) > 20);
}

TEST_CASE("warm-up outlasts a far start, and the run stops at the ESS") {
  const auto fit = mw::sampler{counter(5000), mw::moves(4, walk())}.run({.ess = 5000, .seed = 1});
  CHECK(fit.warnings().empty());
  CHECK(fit.draws("n").maxCoeff() < 20);
  CHECK(errors_from(fit, "n", 3) < 4.5);
  CHECK(fit.summary()["n"].ess_bulk >= 5000);
  CHECK(fit.summary()["n"].ess_bulk < 15'000);
}

TEST_CASE("the running energy is right, and the total is seldom asked for") {
  int totals = 0;
  const auto target = counter(0, 1, [&](int n) {
    ++totals;
    return poisson_energy(n);
  });
  const auto fit =
      mw::sampler{target, mw::moves(4, walk())}.run({.chains = 1, .warmup = 0, .draws = 10'000, .seed = 1});
  const Eigen::MatrixXd exact =
      fit.draws("n").unaryExpr([](double n) { return poisson_energy(static_cast<int>(n)); });
  CHECK((fit.draws("energy") - exact).cwiseAbs().maxCoeff() < 1e-7);
  // Equal energies stay equal, or rank-based diagnostics would judge the drift of their last digits.
  const Eigen::VectorXd kept = fit.draws("energy");
  CHECK(std::set(kept.begin(), kept.end()).size() <= fit.draws("n").maxCoeff() + 1);
  CHECK(totals <= 16);
}

TEST_CASE("energy changes that disagree with the total are caught") {
  const auto disagrees = mentions("disagree with total_energy: in chain");
  CHECK_THROWS_WITH(run(walk([](int, double change) { return 1.001 * change; })), disagrees);
  CHECK_THROWS_WITH(run(walk([](int to, double change) { return to == 10 ? change + 0.1 : change; }),
                        {.warmup = 0, .draws = 10'000, .seed = 1}),
                    disagrees);
  CHECK_THROWS_WITH(run([](int& n, mw::attempt&) { ++n; }), disagrees);
  CHECK_NOTHROW(
      run(walk([](int, double change) { return static_cast<float>(change); }), {.draws = 10'000, .seed = 1}));

  int calls = 0;
  const move late = walk([&](int, double change) { return ++calls > 4 * 1500 ? change - 1 : change; });
  CHECK_THAT(run(late, {.chains = 1, .warmup = 0, .draws = 1600, .seed = 1}).warnings().at(0), disagrees);
}

TEST_CASE("an energy change of NaN or minus infinity is rejected and reported") {
  const double fault = GENERATE(as<double>{}, mw::not_a_number, -mw::infinity);
  const auto fit = run(walk([=](int to, double change) { return to > 5 ? fault : change; }));
  CHECK(fit.draws("n").maxCoeff() == 5);
  CHECK_THAT(fit.warnings().at(0), mentions("NaN") && mentions("energy change"));
}

TEST_CASE("a forbidden move stays forbidden at infinite temperature, and is no fault") {
  const auto fit = mw::sampler{
      counter(0, 0),
      mw::moves(4, walk([](int to, double change) {
                  return to > 4 ? mw::infinity : change;
                }))}.run({.seed = 1});
  CHECK(fit.warnings().empty());
  CHECK(errors_from(fit, "n", 2) < 4.5);
  CHECK(std::abs(fit.acceptance_rate() - 0.8) < 0.02);
}

TEST_CASE("bad settings of a custom state are refused") {
  CHECK_THROWS_WITH(counter(0, -1), mentions("inverse_temperature"));
  CHECK_THROWS_WITH(counter(0, mw::not_a_number), mentions("inverse_temperature"));
  CHECK_THROWS_WITH(mw::moves(0, walk()), mentions("at least 1, got 0"));
  CHECK_THROWS_WITH(run([](int& n, mw::attempt& attempt) { n = attempt.below(0); }), mentions("below"));
  CHECK_THROWS_WITH(mw::sampler(counter(-1), mw::moves(4, walk())).run(),
                    mentions("finite, but is inf in chain 1"));

  auto live = mw::sampler{counter(), mw::moves(4, walk())}.start({.chains = 2, .warmup = 0, .seed = 1});
  CHECK_THROWS_WITH(live.set_state(std::vector{7, -1}), mentions("in chain 2"));
  CHECK(live.state() == std::vector{0, 0});
  STATIC_REQUIRE_FALSE(mw::detail::made_of_numbers<with_a_count<double>>);
  STATIC_REQUIRE(mw::detail::made_of_numbers<std::array<double, 3>>);
}

TEST_CASE("states in lanes obey equipartition, on any number of threads") {
  const mw::sampler sampler{springs(), mw::moves(3, nudge{})};
  const auto fit = sampler.run({.chains = 11, .ess = 10'000, .seed = 1, .threads = 1});
  CHECK(fit.warnings().empty());
  CHECK(errors_from(fit, "energy", 0.75) < 4.5);
  CHECK(errors_from(fit, "positive", 0.5) < 4.5);
  CHECK(sampler.run({.chains = 11, .ess = 10'000, .seed = 1, .threads = 2}).draws("energy") ==
        fit.draws("energy"));
  CHECK_THAT(mw::sampler(springs(), mw::moves(3, nudge{1})).run({.draws = 1000, .seed = 1}).warnings().back(),
             mentions("NaN"));
}

TEST_CASE("states in lanes are read, set, saved and given another temperature") {
  const mw::sampler sampler{springs(), mw::moves(3, nudge{})};
  auto live = sampler.prepare({.chains = 11, .seed = 1});
  auto states = live.state();
  CHECK(states[0][0] != states[10][0]);
  states[9] = {1, 2, 3};
  live.set_state(states);
  CHECK(live.state() == states);
  states[9].pop_back();
  CHECK_THROWS_WITH(live.set_state(states), mentions("one size"));

  live.step(33);
  auto loaded = sampler.prepare({.chains = 11});
  loaded.load(live.save());
  for (auto* each : {&live, &loaded}) {
    each->set_target(springs(0.5));
    each->draw(5000);
  }
  CHECK(live.result().draws("energy") == loaded.result().draws("energy"));
  CHECK(errors_from(live.result(), "energy", 3) < 4.5);
}

TEST_CASE("views exchange states with their energies, and each lane has its own temperature") {
  using pack = mw::lanes<8>;
  const auto target = springs();
  using view_type = decltype(target)::view<pack>;
  view_type view(target, {.slots = 8, .chains = 8});
  view_type other = view;
  mw::basic_generator<pack> random(1);
  view.start(random);
  other.start(random);
  const auto state = other.state(5);
  const double likelihood = other.log_likelihood().lane(5);
  CHECK(likelihood == Approx(-50 - (state[0] * state[0])));
  view.swap_state(2, other, 5);
  CHECK(view.state(2) == state);
  CHECK(view.log_likelihood().lane(2) == likelihood);
  CHECK_NOTHROW(other.recount());

  const auto branching = mw::moves(1, [](auto& x, auto& attempt) {
    if (attempt.accepts(0)) x[0] = -x[0];
  });
  CHECK_THROWS_WITH(mw::make_mover(branching, other).step(other, random), mentions("select"));

  const pack beta = 1 / (1 + pack::indices());
  view.set_inverse_temperature(beta);
  auto mover = mw::make_mover(mw::moves(30, nudge{}), view);
  Eigen::MatrixXd scaled(4000, 8);
  for (int i = -100; i < scaled.rows(); ++i) {
    mover.step(view, random);
    for (int lane = 0; i >= 0 && lane < 8; ++lane)
      scaled(i, lane) = (beta * view.log_likelihood()).lane(lane);
  }
  for (int lane = 0; lane < 8; ++lane) {
    CHECK(std::abs(scaled.col(lane).mean() + 1.5) < 4.5 * mw::mcse_mean(scaled.col(lane)));
  }
}
