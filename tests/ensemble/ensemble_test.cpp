// The ensemble kernel: its moves, its error bars, its warnings, and its place in a run.
#include <atomic>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include <mixwell/io/store.hpp>
#include <mixwell/mixwell.hpp>

#include "nuts/says.hpp"
#include "store/files.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/resume.hpp"
#include "support/walker_targets.hpp"

namespace mw = mixwell;
using mw::test::says;

namespace {

using settings = mw::ensemble::settings;

auto on_awkward(const settings& given = {}) {
  return mw::sampler{mw::test::awkward_target(), mw::ensemble{given}};
}
auto on(const mw::test::walker_problem& problem, const settings& given = {}) {
  return mw::sampler{problem.target(), mw::ensemble{given}};
}
auto on_normal(Eigen::Index size, const settings& given = {}) {
  return on(mw::test::walker_gaussian(mw::test::standard_gaussian(size)), given);
}

Eigen::MatrixXd normal_draws(Eigen::Index rows, Eigen::Index columns, std::uint64_t seed = 1) {
  mw::generator random(seed);
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return random.normal(); });
}

std::vector<mw::start> starts(const Eigen::MatrixXd& points) { return {{"x", mw::per_chain(points)}}; }

/// Whether `work` throws `std::invalid_argument` with these words.
mw::test::verdict refuses(auto work, const std::string& words) {
  try {
    static_cast<void>(work());
  } catch (const std::invalid_argument& error) {
    return {says({error.what()}, words) ? "" : error.what()};
  }
  return {"nothing was thrown"};
}

/// Snooker moves against partners drawn from the awkward law, with `weight` times the Hastings term.
mw::test::verdict snooker_keeps_law(double weight) {
  using number = mw::lanes<1>;
  const mw::test::known_law law = mw::test::awkward_law();
  mw::generator random(1);
  const auto draw = [&] {
    return law.from_uniform(Eigen::VectorXd::NullaryExpr(4, [&] { return random.uniform(); }));
  };
  const auto height = [](const std::array<number, 4>& x) {
    const bool inside = x[2] > 0 && x[3] > 2 && x[3] < 5;
    return inside ? std::apply(mw::test::awkward_density, x).lane(0) : -mw::infinity;
  };
  const auto move = [&](const Eigen::MatrixXd& start) -> Eigen::MatrixXd {
    std::array<number, 4> from{start(0), start(1), start(2), start(3)};
    for (int step = 0; step < 8; ++step) {
      const std::array others{draw(), draw(), draw()};
      const auto partner = [&](std::size_t k) { return mw::detail::partner<number>{others[k].data(), 1}; };
      std::array<number, 4> to{};
      const number log_hastings = mw::detail::snooker_move(partner(0), partner(1), partner(2), number(1.7),
                                                           std::span(from), std::span(to));
      if (mw::accepts(height(to) - height(from) + (weight * log_hastings.lane(0)), random)) from = to;
    }
    return Eigen::Vector4d(from[0].lane(0), from[1].lane(0), from[2].lane(0), from[3].lane(0));
  };
  return mw::test::keeps_law(move, 1, law, 1);
}

}  // namespace

TEST_CASE("each move of an ensemble keeps the target's law") {
  for (const mw::move_weights& moves :
       {mw::move_weights{.stretch = 1}, mw::move_weights{.differential = 1}, mw::move_weights{.snooker = 1},
        mw::move_weights{.differential = 1, .hop = 9}, mw::move_weights{.leap = 1}, settings{}.moves}) {
    INFO(moves.stretch << ' ' << moves.differential << ' ' << moves.snooker << ' ' << moves.hop);
    // In one ensemble, so that the neighbours whose independence is tested are fellow walkers.
    CHECK(mw::test::is_invariant(on_awkward({.ensembles = 1, .moves = moves}), mw::test::awkward_law(), 30,
                                 {16}));
    CHECK(mw::test::follows(on_awkward({.moves = moves}).run({.draws = 1000, .thin = 100, .seed = 1}),
                            mw::test::awkward_law()));
  }
}

TEST_CASE("an ensemble keeps the law when a pack holds both halves, or walkers go unreported") {
  const auto law = mw::test::awkward_law();
  CHECK(mw::test::is_invariant(on_awkward({.walkers = 8, .ensembles = 1}), law, 20, {8}));
  CHECK(mw::test::is_invariant(on_awkward({.walkers = 10, .ensembles = 3}), law, 20, {30}));
  CHECK(mw::test::is_invariant(on_awkward(), law, 20, {11}));
  CHECK(mw::test::is_invariant(on_normal(1, {.walkers = 6, .ensembles = 1}),
                               mw::test::standard_gaussian(1).law(), 20, {6}));
}

TEST_CASE("the harness catches a snooker move with its Hastings term left out or halved") {
  CHECK(snooker_keeps_law(1));
  CHECK_FALSE(snooker_keeps_law(0));
  CHECK_FALSE(snooker_keeps_law(0.5));
}

TEST_CASE("partners are distinct, of the walker's own ensemble, and equally likely in any order") {
  using number = mw::lanes<mw::narrow_width>;
  const mw::detail::ensemble_layout layout({.walkers = 8, .ensembles = 3}, 1, std::nullopt);
  std::vector<double> ring(layout.half() + number::width);
  for (std::size_t i = 0; i < ring.size(); ++i) ring[i] = static_cast<double>(i % layout.half());
  mw::basic_generator<number> random(1);
  std::array<int, 64> counts{};
  bool fellows = true;
  for (int i = 0; i < 24'000; ++i) {
    std::size_t order = 0;
    for (const auto& each :
         mw::detail::partner_rows{ring.data(), 0}.choose<3>(layout, 8, mw::detail::pack_choices(random))) {
      const auto slot = static_cast<std::size_t>(each[0].lane(5));
      fellows = fellows && slot % 3 == (8 + 5) % 3;
      order = (4 * order) + (slot / 3);
    }
    ++counts.at(order);
  }
  CHECK(fellows);
  for (std::size_t order = 0; order < counts.size(); ++order) {
    const bool distinct =
        order % 4 != order / 4 % 4 && order % 4 != order / 16 && order / 4 % 4 != order / 16;
    CHECK(std::abs(counts[order] - (distinct ? 1000 : 0)) <= (distinct ? 160 : 0));
  }
}

TEST_CASE("an ensemble needs no settings for far, skewed scales") {
  const auto normal = mw::test::hard_gaussian(5, 100, 1e6, 100, 1);
  const auto fit = on(mw::test::walker_gaussian(normal)).run({.seed = 1});
  CHECK(mw::test::follows(fit, normal.law()));
  CHECK(fit.notes().size() <= 1);  // on a build for SSE2
  CHECK(fit.acceptance_rate("differential") > 0.2);
  CHECK(fit.draws("x[1]").cols() == 64);
  CHECK(fit.record().thin == 10);
}

TEST_CASE("there are enough walkers for the dimension, and as many chains as were asked for") {
  const auto shape = [](const auto& sampler, std::optional<std::int64_t> chains) {
    return sampler.run({.chains = chains, .warmup = 0, .draws = 2, .seed = 1}).record();
  };
  CHECK(shape(on_normal(50), {}).shape.chains == 4 * 152);
  CHECK(shape(on_normal(50), {}).thin == 1);
  CHECK(shape(on_normal(50), 8).shape.chains == 8);
  CHECK(says(shape(on_normal(50), 8).found.notes, "only 8 of the 408 walkers"));
  CHECK(says({shape(on_normal(2), 200).found.method}, "4 ensembles of 50"));
  CHECK(says(shape(on_normal(2, {.ensembles = 1}), {}).found.notes, "one ensemble"));
}

TEST_CASE("every scale of an ensemble does something") {
  const auto rate = [](const settings& given, std::int64_t warmup = 0) {
    return on_normal(3, given).run({.warmup = warmup, .draws = 300, .seed = 1}).acceptance_rate();
  };
  CHECK(rate({.moves = {.stretch = 1}, .stretch_scale = 1.01}) > 0.95);
  CHECK(rate({.moves = {.snooker = 1}, .snooker_scale = 0.01}) > 0.95);
  CHECK(rate({.moves = {.differential = 1}, .differential_scale = 0.01}) > 0.95);
  CHECK(rate({.moves = {.differential = 1}, .differential_scale = 10}, 500) < 0.02);
  const mw::test::walker_problem cornered{mw::test::walker_problem::shape::positive,
                                          mw::test::standard_gaussian(5)};
  CHECK(on(cornered).run({.draws = 500, .seed = 1}).acceptance_rate("differential") > 0.15);  // 0.11 untuned
}

TEST_CASE("hops weigh two modes, and leaps empty one of no weight") {
  Eigen::MatrixXd points = normal_draws(3, 64);
  points.row(0).tail(32).array() += 12;
  const auto fit =
      on(mw::test::two_modes(3, 12, 0.3)).run({.draws = 2000, .thin = 50, .seed = 1, .init = starts(points)});
  const auto share = fit.expectation([](const auto& x) { return x[0] > 6; }, mw::real("x", 3));
  CHECK(fit.warnings().empty());
  CHECK(std::abs(share.value - 0.3) < 5 * share.mcse);
  CHECK(share.mcse < 0.01);

  points = normal_draws(3, 64);
  points(0, 4) = 30;
  // Light, but not so light that warm-up moves the walker.
  const auto minor = mw::test::two_modes(3, 30, 1e-8);
  const mw::options from_there{.draws = 3000, .seed = 1, .init = starts(points)};
  CHECK(on(minor).run(from_there).draws("x[1]").maxCoeff() < 10);
  CHECK(says(on(minor, {.moves = {.differential = 1}}).run(from_there).warnings(),
             "Walker 5 is stuck away from the rest"));
  const auto negligible = mw::test::two_modes(3, 30, 1e-15);
  CHECK(on(negligible, {.moves = {.differential = 1}}).run(from_there).draws("x[1]").maxCoeff() < 10);
}

TEST_CASE("a walker that hardly moves is named") {
  Eigen::MatrixXd points = normal_draws(3, 64);
  points.col(8) = Eigen::Vector3d(20, 0, 0);
  const auto sampler = on(mw::test::two_modes(3, 20, 0.01, 1e-6), {.walkers = 16});
  CHECK(says(sampler.run({.draws = 1000, .seed = 1, .init = starts(points)}).warnings(),
             "Walker 9 is stuck, with under a tenth"));
}

TEST_CASE("walkers that run off to infinity, or end up in a subspace, are warned of") {
  mw::test::gaussian normal = mw::test::standard_gaussian(2);
  normal.factor(1, 1) = 1e305;
  CHECK(
      says(on(mw::test::walker_gaussian(normal)).run({.draws = 2000, .seed = 1}).warnings(), "to infinity"));
  normal.factor << 1, 0, 1, 1e-13;
  CHECK(says(on(mw::test::walker_gaussian(normal)).run({.draws = 2000, .seed = 1}).warnings(), "collapsed"));
}

TEST_CASE("ensembles that have each gathered in one mode disagree") {
  Eigen::MatrixXd points = normal_draws(3, 64);
  for (Eigen::Index walker = 2; walker < 64; walker += 4) points(0, walker) += 1000;
  const auto fit =
      on(mw::test::two_modes(3, 1000, 0.5)).run({.draws = 2000, .seed = 1, .init = starts(points)});
  CHECK(says(fit.warnings(), "The chains disagree on x[1]:"));
  CHECK(fit.summary()["x[1]"].ess_bulk < 20);
  CHECK(fit.summary()["x[1]"].mcse_mean > 100);
}

TEST_CASE("walkers that move together count as one") {
  const Eigen::MatrixXd alone = normal_draws(4000, 4);
  const Eigen::MatrixXd copied = alone.replicate(1, 10);
  const mw::statistics one = mw::summarize(alone);
  const mw::statistics ten = mw::summarize(copied, 4);
  CHECK(std::abs((ten.ess_bulk / one.ess_bulk) - 1) < 0.01);
  CHECK(std::abs((ten.ess_tail / one.ess_tail) - 1) < 0.01);
  CHECK(std::abs((ten.mcse_mean / one.mcse_mean) - 1) < 0.01);
  CHECK(std::abs((mw::quantile_estimate(copied, 0.2, 4).ess / mw::quantile_estimate(alone, 0.2).ess) - 1) <
        0.01);
  // Two ensembles have two walkers and two have one, so the mean has a variance of 10 / 36 for each step.
  CHECK(std::abs((mw::summarize(copied.leftCols(6), 4).ess_bulk / (4000 * 3.6)) - 1) < 0.1);

  // At a later step, so that no single step shows it.
  Eigen::MatrixXd echoed(3997, 8);
  echoed << alone.topRows(3997), (alone.middleRows(1, 3997) + alone.middleRows(2, 3997)) / std::sqrt(2);
  CHECK(mw::summarize(echoed, 4).ess_bulk < 0.6 * mw::summarize(echoed).ess_bulk);

  const Eigen::MatrixXd independent = normal_draws(4000, 40, 2);
  CHECK(mw::summarize(independent, 4).ess_bulk > 0.85 * 160'000);
  Eigen::MatrixXd apart = independent;
  apart.leftCols(20).array() += 5;
  CHECK(mw::summarize(apart, 4).ess_bulk < 100);
}

TEST_CASE("bad settings of an ensemble are refused by name") {
  const auto made = [](const settings& given) { return [=] { return mw::ensemble{given}; }; };
  CHECK(refuses(made({.walkers = 4}), "too few walkers"));
  CHECK(refuses(made({.walkers = -8}), "too few walkers"));
  CHECK(refuses(made({.walkers = 9}), "even"));
  CHECK(refuses(made({.ensembles = 0}), "ensembles must be"));
  CHECK(refuses(made({.moves = {.stretch = 1, .snooker = -1}}), "weight of the snooker"));
  CHECK(refuses(made({.moves = {.leap = mw::not_a_number}}), "weight of the leap"));
  CHECK(refuses(made({.moves = {.stretch = mw::infinity}}), "weight of the stretch"));
  CHECK(refuses(made({.moves = {}}), "weight above 0"));
  CHECK(refuses(made({.moves = {.hop = 1}}), "lattice"));
  CHECK(refuses(made({.scatter = -1}), "scatter"));
  CHECK(refuses(made({.stretch_scale = 1}), "stretch_scale"));
  CHECK(refuses(made({.differential_scale = 0}), "differential_scale"));
  CHECK(refuses(made({.snooker_scale = mw::not_a_number}), "snooker_scale"));
  CHECK(refuses([] { return on_normal(10, {.walkers = 18}).run(); }, "10 dimensions need at least 20"));
  CHECK(refuses([] { return on_normal(2, {.walkers = 6}).run({.chains = 25}); }, "too few walkers for 25"));
}

TEST_CASE("walkers in a subspace are refused, and scatter spreads them") {
  const auto from = [](const Eigen::MatrixXd& points) {
    return [=] { return on_normal(3).run({.warmup = 0, .draws = 1, .seed = 1, .init = starts(points)}); };
  };
  const mw::options one_point{.seed = 1, .init = {{"x", {1, 2, 3}}}};
  CHECK(refuses([&] { return on_normal(3).run(one_point); }, "all at one point"));
  CHECK(refuses([&] { return on_normal(3).run({.chains = 8, .init = one_point.init}); }, "subspace"));
  CHECK(refuses([] { return on_normal(3).run({.init = {{"x[2]", 0}}}); }, "of their own in x[2]"));
  Eigen::MatrixXd points = normal_draws(3, 64);
  CHECK_NOTHROW(from((1e-9 * points).array() + 100)());
  CHECK_NOTHROW(from(Eigen::Vector3d(1e-100, 1, 1e100).asDiagonal() * points)());
  for (Eigen::Index k = 1; k < 64; k += 4) points(2, k) = (0.3 * points(0, k)) - points(1, k) + 7;
  CHECK(refuses(from(points), "ensemble 2 span 2 of 3 dimensions"));
  CHECK(refuses(from((1e-4 * points).array() + 1e6), "ensemble 2 span 2 of 3 dimensions"));

  CHECK(mw::test::follows(on_normal(3, {.scatter = 1e-6}).run(one_point),
                          mw::test::standard_gaussian(3).law()));
  const mw::test::walker_problem cornered{mw::test::walker_problem::shape::positive,
                                          mw::test::standard_gaussian(3)};
  CHECK(on(cornered, {.scatter = 1000}).run(one_point).warnings().empty());

  auto live = on_normal(3).start({.seed = 1});
  const Eigen::MatrixXd before = live.state();
  CHECK(refuses([&] { live.set_state(points); }, "subspace"));
  CHECK(live.state() == before);
}

TEST_CASE("an ensemble gives the same bits on any threads and across a save, and allocates nothing") {
  const auto state = [](int threads) {
    return on_awkward({.walkers = 502}).start({.warmup = 100, .seed = 1, .threads = threads}).state();
  };
  CHECK(state(1) == state(2));
  CHECK(state(1) == state(5));
  CHECK(mw::test::resumes_exactly(on_awkward(), {11, 64}, 300));
  CHECK(mw::test::resumes_exactly(on_awkward({.scatter = 0.1}), {64}, std::nullopt));

  auto live = on_awkward().start({.seed = 1, .threads = 1});
  auto copy = live;
  CHECK(mw::test::allocations_in([&] { live.step(1000); }).count == 0);
  copy.step(1000);
  CHECK(copy.state() == live.state());
}

TEST_CASE("an ensemble calls a function of doubles once for each walker, and streams its error bars") {
  std::atomic<std::int64_t> calls = 0;
  const auto target = mw::density(
      [&](double x, double y) {
        ++calls;
        return -0.5 * ((x * x) + ((y - x) * (y - x)));
      },
      mw::real("x"), mw::real("y"));
  const mw::sampler sampler{target, mw::ensemble{{.walkers = 6, .ensembles = 3}}, mw::ess{}, mw::trace{},
                            mw::history{}};
  auto live = sampler.prepare({.seed = 1});
  const Eigen::MatrixXd start = live.state();
  live.warm_up();
  calls = 0;
  live.draw(10'000);
  CHECK(calls == 18 * 10'000);
  const auto fit = live.result();
  CHECK(fit.record().log.calls == 18 * 10'000);
  CHECK(fit.warnings().empty());
  CHECK(fit.get<mw::history>().state("x").row(0) == start.row(0));
  const mw::statistics row = fit.summary()["y"];
  CHECK(std::abs(row.mean) < 5 * row.mcse_mean);
  CHECK(row.mcse_mean == mw::summarize(fit.draws("y"), 3).mcse_mean);
  const mw::detail::batch_series batches(fit.draws("y"), row, 3);
  CHECK(fit.get<mw::ess>().mcse()[1] == Approx(mw::summarize(batches.means, 3).mcse_mean).epsilon(0.01));
  CHECK(sampler.run({.draws = 10'000, .seed = 1, .threads = 3}).draws("y") == fit.draws("y"));
}

TEST_CASE("a stored ensemble on a formula goes on to the same bits, and is loaded as walkers") {
  const auto share = mw::bounded("share", 0, 1);
  const auto rate = mw::positive("rate");
  const auto model = mw::model(share.follows(mw::beta(2, 6)), rate.follows(mw::gamma(3, 2)));
  for (const auto chains : {std::optional<std::int64_t>(), std::optional<std::int64_t>(8)}) {
    const mw::test::scratch_directory pieces;
    const mw::test::scratch_directory whole;
    const auto run = [&](const mw::test::scratch_directory& folder, std::int64_t draws) {
      return mw::sampler{model, mw::ensemble{}, mw::store{folder / "run"}}.run(
          {.chains = chains, .draws = draws, .seed = 1});
    };
    static_cast<void>(run(pieces, 333));
    const auto fit = run(pieces, 1500);
    CHECK(fit.draws("rate") == run(whole, 1500).draws("rate"));
    const mw::statistics row = mw::load(pieces / "run").summary()["share"];
    CHECK(std::abs(row.mean - 0.25) < 5 * row.mcse_mean);
    CHECK(row.mcse_mean == mw::summarize(fit.draws("share"), 4).mcse_mean);
    CHECK(mw::load(pieces / "run").record().shape.ensembles == 4);
  }
}
