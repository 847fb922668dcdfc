// Blocks on one pack of chains, with no sampler around them: what they draw, cost and refuse.
#include <array>
#include <cmath>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using number = mw::lanes<mw::narrow_width>;

template <class Target>
struct chains {
  mw::density_view<Target, number> view;
  mw::basic_generator<number> random{1};

  explicit chains(const Target& target) : view(target, {.slots = number::width, .chains = number::width}) {
    for (number& value : view.edit_values()) value = 1;
  }

  /// A function that takes one step of `kernel`.
  auto stepper(const auto& kernel) {
    return [this, mover = mw::make_mover(kernel, view)]() mutable {
      mw::take_step(mover, view, random, mw::frozen_phase{});
    };
  }
  [[nodiscard]] double value(std::size_t scalar, std::size_t lane = 0) const {
    return view.values()[scalar].lane(lane);
  }
};

struct log_density {
  int* calls;
  auto operator()(const auto& at, auto scale, auto coin) const {
    ++*calls;
    return mw::select(scale < 100, coin - at.squaredNorm() - scale, -mw::infinity);
  }
};

/// Evaluates one proposal, and never accepts it.
struct fixed_proposal {
  double unconstrained_value;
  bool is_far;

  void step(auto& view, auto& /*random*/) const {
    view.use(mw::scale::unconstrained);
    view.proposal()[0] = unconstrained_value;
    std::ignore = is_far ? view.evaluate_far() : view.evaluate();
  }
};

/// x[1], x[2], x[3], s, k
struct fixture {
  decltype(mw::real("x", 3)) x = mw::real("x", 3);
  decltype(mw::positive("s")) s = mw::positive("s");
  decltype(mw::binary("k")) k = mw::binary("k");
  int calls = 0;

  chains<decltype(mw::density(log_density{}, x, s, k))> pack{mw::density(log_density{&calls}, x, s, k)};

  auto set(const mw::block_names& block, const std::vector<double>& values) {
    return pack.stepper(mw::draw(block, mw::given(), [values] { return values; }));
  }
};

}  // namespace

TEST_CASE_METHOD(fixture, "a conditional that branches on a random number has the right odds in every lane") {
  // The gamma draw takes a varying count of numbers first, and the conditional reads its own block.
  auto step = pack.stepper(mw::draw({s, k}, mw::given(s), [](auto old, auto& random) {
    const auto next = mw::gamma(1 + mw::min(old, 0.5), 1).draw(random);
    if (random.uniform() < 0.3) return std::tuple{next, 1.0};
    return std::tuple{next, 0.0};
  }));
  constexpr int steps = 40'000;
  number ones = 0;
  for (int i = 0; i < steps; ++i) {
    step();
    ones += pack.view.values()[4];
  }
  for (std::size_t lane = 0; lane < number::width; ++lane)
    CHECK(std::abs((ones.lane(lane) / steps) - 0.3) < 5 * std::sqrt(0.21 / steps));
}

TEST_CASE_METHOD(fixture, "a conditional that branches on the state draws from each lane's own branch") {
  pack.view.edit_values()[3] = 1 + number::indices();
  pack.stepper(mw::draw_each(x, mw::given(s), [](int i, auto scale) {
    if (scale > i + 1) return mw::uniform(10, 11);
    return mw::uniform(-11, -10);
  }))();
  for (std::size_t lane = 0; lane < number::width; ++lane) {
    for (std::size_t i = 0; i < 3; ++i) CHECK((lane > i ? 1 : -1) * pack.value(i, lane) > 10);
  }
}

TEST_CASE_METHOD(fixture, "draw_each shows each element the new values, and draw shows them all the old") {
  const auto in_lanes = [](int i, const auto& at) { return at.sum() + i; };
  const auto in_doubles = [](int i, const Eigen::VectorXd& at, int coin) { return (coin * at.sum()) + i; };
  std::array expected{3., 6., 12.};
  SECTION("in lanes") { pack.stepper(mw::draw_each(x, mw::given(x), in_lanes))(); }
  SECTION("in doubles") { pack.stepper(mw::draw_each(x, mw::given(x, k), in_doubles))(); }
  SECTION("at once") {
    set({"x[3]", "x[1]"}, {7, 5})();
    pack.stepper(mw::draw(x, mw::given(x), [](const auto& at) { return at.reverse(); }))();
    expected = {7, 1, 5};
  }
  for (std::size_t i = 0; i < 3; ++i) CHECK(pack.value(i, number::width - 1) == expected[i]);
}

TEST_CASE_METHOD(fixture, "lanes that are not live stay put, and are not shown to a conditional of doubles") {
  pack.view.set_live(number::indices() == 1);
  int visits = 0;
  pack.stepper(mw::draw(s, mw::given(), [&] { return mw::exponential(++visits); }))();
  pack.stepper(mw::draw_each(x, mw::given(s), [](int /*i*/, auto sd) { return mw::normal(0, sd); }))();
  CHECK(visits == 1);
  for (std::size_t i = 0; i < 4; ++i) CHECK((pack.value(i, 0) == 1 && pack.value(i, 1) != 1));
}

TEST_CASE_METHOD(fixture, "an exact draw neither allocates nor evaluates, and the density is never stale") {
  auto step = pack.stepper(mw::draw(x, mw::given(x), [](const auto& at) { return mw::normal(0.5 * at, 1); }));
  step();
  CHECK(mw::test::allocations_in([&] { step(); }).count == 0);
  CHECK(calls == 0);
  const auto check_fresh = [&] {
    const double squares = mw::square(pack.value(0)) + mw::square(pack.value(1)) + mw::square(pack.value(2));
    CHECK(pack.view.log_likelihood().lane(0) == Approx(pack.value(4) - squares - pack.value(3)));
  };
  check_fresh();
  CHECK(calls == 1);

  // Each of these five moves starts from the density that the last one left.
  auto sweep = pack.stepper(mw::gibbs{mw::update_each({x, s}), mw::enumerate(k)});
  for (int i = 0; i < 20; ++i) {
    sweep();
    check_fresh();
  }
  CHECK(pack.view.log().evaluations == 1 + (20 * 5));
  CHECK(std::cmp_equal(calls, pack.view.log().calls));
}

TEST_CASE_METHOD(fixture, "blocks follow the temperature, or refuse it") {
  pack.view.set_inverse_temperature(0.25);
  auto sweep = pack.stepper(mw::gibbs{mw::update_each({x, s}), mw::enumerate(k)});
  constexpr int steps = 20'000;
  number ones = 0;
  number squares = 0;
  for (int i = 0; i < steps; ++i) {
    sweep();
    ones += pack.view.values()[4];
    squares += mw::square(pack.view.values()[0]);
  }
  CHECK(std::abs((ones.lane(0) / steps) - mw::inv_logit(0.25)) < 5 * std::sqrt(0.25 / steps));
  CHECK(squares.lane(0) / steps == Approx(2).epsilon(0.2));  // 0.5 if the heat were ignored
  CHECK_THROWS_WITH(set(s, {2})(), mentions("draw of s") && mentions("temperature"));
}

TEST_CASE_METHOD(fixture, "a block can take a slice step, or the user's proposal for an integer") {
  const mw::symmetric flip([](auto coin, auto& /*random*/) { return 1 - coin; });
  auto sweep =
      pack.stepper(mw::gibbs{mw::update({x, s}, mw::slice{}), mw::update(k, mw::metropolis_hastings(flip))});
  constexpr int steps = 20'000;
  Eigen::MatrixXd errors(steps, 3);
  for (int i = 0; i < steps; ++i) {
    sweep();
    errors.row(i) << mw::square(pack.value(0)) - 0.5, pack.value(3) - 1, pack.value(4) - mw::inv_logit(1.0);
  }
  for (const auto& column : errors.colwise()) {
    CHECK(mw::ess_mean(column) > 1000);
    CHECK(std::abs(column.mean()) < 5 * mw::mcse_mean(column));
  }
}

TEST_CASE_METHOD(fixture, "bad blocks and bad draws are refused by name") {
  CHECK_THROWS_WITH(pack.stepper(mw::gibbs{mw::update_each({"x[1]", "x[3]", s}), mw::enumerate(k)}),
                    mentions("x[2] is in no block"));
  CHECK_THROWS_WITH(pack.stepper(mw::gibbs{mw::at_random{{1, 0}, mw::update({x, s}), mw::enumerate(k)}}),
                    mentions("k is in no block"));
  CHECK_THROWS_WITH(set("z", {}), mentions("unknown name 'z'"));
  CHECK_THROWS_WITH(set({x, "x[2]"}, {}), mentions("x[2] twice"));
  CHECK_THROWS_WITH(set(std::vector<std::string>(), {}), mentions("at least one"));
  CHECK_THROWS_WITH(
      pack.stepper(mw::draw(s, mw::given(mw::real("x", 4)), [](const auto& at) { return at[3]; })),
      mentions("draw of s") && mentions("'x' of another size"));
  CHECK_THROWS_WITH(set(x, {1, 2})(), mentions("draw of x") && mentions("size 3") && mentions("size 2"));
  CHECK_THROWS_WITH(set(x, {1, 2, 3, 4})(), mentions("size 4"));
  CHECK_THROWS_WITH(set(s, {-1})(), mentions("draw of s: chain 1 drew s = -1") && mentions("positive"));
  CHECK_THROWS_WITH(set(k, {0.5})(), mentions("k = 0.5") && mentions("whole number"));
  CHECK_THROWS_WITH(set(x, {1, mw::not_a_number, 1})(), mentions("x[2] = nan") && mentions("not valid"));
  CHECK_THROWS_WITH(
      pack.stepper(mw::draw_each(x, mw::given(s), [](int i, auto sd) { return mw::normal(i, sd); }))(),
      mentions("draw of x") && mentions("x[1] = nan"));  // s is still -1
  set({x, s, k}, {0, 0, 0, 200, 0})();
  CHECK_THROWS_WITH(pack.stepper(mw::update(x))(), mentions("random_walk on x") && mentions("rules out"));
}

TEST_CASE_METHOD(fixture, "kernels for real numbers refuse integers, and enumeration refuses real numbers") {
  const auto refusal = mentions("cannot move k, which takes whole numbers");
  CHECK_THROWS_WITH(pack.stepper(mw::random_walk{})(), refusal);
  CHECK_THROWS_WITH(pack.stepper(mw::random_walk{{.scale = 1}}), refusal);
  CHECK_THROWS_WITH(pack.stepper(mw::update({s, k}))(), refusal);
  CHECK_THROWS_WITH(pack.stepper(mw::enumerate({k, s})), mentions("s is not an integer"));
  CHECK_THROWS_WITH(mw::integer("n", 0.5, 3), mentions("n: the bounds"));
  CHECK_THROWS_WITH(mw::integer("n", 3, 1), mentions("n: the bounds"));
}

TEST_CASE("a block takes its elements' own bounds, and all of a simplex or none") {
  const auto list = mw::parameters({{"low", 0, 2}, {"high", 5, 6}});
  chains pack(mw::unknowns(list, mw::simplex("w", 3)));
  const auto set = [&](const mw::block_names& block, double value) {
    pack.stepper(mw::draw(block, mw::given(list), [=](const auto& /*all*/) { return value; }))();
  };
  set("high", 5.5);
  CHECK(pack.value(1) == 5.5);
  CHECK_THROWS_WITH(set("high", 1), mentions("high = 1") && mentions("between 5 and 6"));
  CHECK_THROWS_WITH(set("w[1]", 0.5), mentions("all of w or none"));
}

TEST_CASE("on a formula, a block evaluates only the statements that read it, and has their gradient") {
  int calls = 0;
  const auto a = mw::real("a");
  const auto b = mw::positive("b");
  const auto counted = [&calls](auto at) {
    ++calls;
    return -at * at;
  };
  chains pack(mw::model(mw::log_likelihood(mw::call(counted, a)), b.follows(mw::exponential(3))));
  pack.stepper(mw::update(b))();
  CHECK(calls == 0);
  const auto evaluation_count = pack.view.log().evaluations;
  pack.stepper(mw::update(a))();
  CHECK(pack.view.log().evaluations == evaluation_count + 2);
  // The test of purity adds two calls at evaluation 4.
  CHECK(calls == 4);
  CHECK(pack.view.log_prior().lane(0) == Approx(std::log(3) - (3 * pack.value(1))));

  struct slope_reader {
    double* slope;
    void step(mw::density_view<mw::detail::block_target<decltype(pack.view)::target_type>, number>& view,
              mw::basic_generator<number>& /*random*/) const {
      view.use(mw::scale::unconstrained);
      *slope = view.gradient()[0].lane(0);
    }
  };
  double slope = 0;
  pack.stepper(mw::update(b, slope_reader{&slope}))();
  CHECK(slope == Approx(1 - (3 * pack.value(1))));
}

TEST_CASE("dot adds every term, whatever the length") {
  for (int size = 0; size < 15; ++size) {
    const mw::vector<number> counts =
        mw::vector<number>::NullaryExpr(size, [](auto i) { return number(i + 1); });
    CHECK(mw::dot(std::vector<double>(size, 2), counts).lane(0) == size * (size + 1));
  }
  CHECK_THROWS_WITH(mw::dot(std::array{1.0}, std::array{1.0, 2.0}), mentions("sizes differ"));
}

TEST_CASE("after set_target, update, enumerate and draw all use the new bounds") {
  const auto make_target = [](double upper_bound) {
    return mw::density([](auto x, auto /*k*/) { return 0 * x; }, mw::bounded("x", 0, upper_bound),
                       mw::integer("k", 0, upper_bound));
  };
  chains pack(make_target(2));
  auto sweep = pack.stepper(mw::gibbs{mw::update("x"), mw::enumerate("k")});
  auto draw_seven = pack.stepper(mw::draw("x", mw::given(), [] { return 7.0; }));
  sweep();
  pack.view.set_target(make_target(10));
  draw_seven();
  CHECK(pack.value(0) == 7);
  Eigen::MatrixXd draws(20'000, 2);
  for (auto row : draws.rowwise()) {
    sweep();
    row << pack.value(0), pack.value(1);
  }
  for (const auto& column : draws.colwise()) {
    CHECK(mw::ess_mean(column) > 1000);
    CHECK(std::abs(column.mean() - 5) < 5 * mw::mcse_mean(column));
  }
  for (number& value : pack.view.edit_values()) value = 1;
  pack.view.set_target(make_target(2));
  CHECK_THROWS_WITH(draw_seven(), mentions("between 0 and 2"));
}

TEST_CASE("a block, also inside another, logs what the whole view would log") {
  const auto log_density = [](auto y, auto x) { return mw::select(x < 100, -x - (y * y), mw::not_a_number); };
  chains pack(mw::density(log_density, mw::real("y"), mw::positive("x")));
  const auto make_kernel = [](fixed_proposal proposal) {
    return mw::update({"x", "y"}, mw::update("x", proposal));
  };

  pack.stepper(make_kernel({5, true}))();
  CHECK(pack.view.log().faults == 0);
  pack.stepper(make_kernel({5, false}))();
  CHECK(pack.view.log().faults == number::width);
  CHECK_THAT(pack.view.log().first_fault, mentions("NaN in chain 1 at y = 1, x = 148"));

  // One rounding in 2,000 calls is below the threshold of the whole log, but it is every call of its block.
  pack.view.edit_values()[1] = 1e-300;
  const mw::in_turn kernel{make_kernel({-800, false}), mw::repeated{2000, mw::update("y")}};
  auto mover = mw::make_mover(kernel, pack.view);
  mw::take_step(mover, pack.view, pack.random, mw::frozen_phase{});
  CHECK(pack.view.log().roundings == 1);
  mw::findings found;
  pack.view.log().report(found);
  CHECK(found.warnings.empty());
  const auto* const pointer = &mover;
  mw::report_on(kernel, mw::movers_span<const decltype(mover)>(&pointer, 1), found);
  CHECK(found.misses_mass);
  REQUIRE(found.warnings.size() == 1);
  CHECK_THAT(found.warnings[0], mentions("x = 0"));
}
