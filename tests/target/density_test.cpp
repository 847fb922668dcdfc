// Lambda targets in each form, seen as a kernel sees them.
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include <mixwell/target.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using pack = mw::lanes<8>;

template <class Target>
auto view_of(const Target& target) {
  return typename Target::template view<pack>(target, {.slots = 5, .chains = 5});
}

/// The log density where scalar i is lane + i + 1.
pack evaluate(auto& view) {
  view.use(mw::scale::declared);
  for (std::size_t i = 0; i < view.dimension(); ++i) view.proposal()[i] = pack::indices() + i + 1;
  return view.evaluate();
}

/// Every form must give a + 10 v[0] + 100 v[1] in the live lanes, with no allocation.
void check_form(auto f, mw::calling expected) {
  const auto target = mw::density(std::move(f), mw::real("a"), mw::positive("v", 2));
  CHECK(target.called == expected);
  auto view = view_of(target);
  pack result = 0;
  CHECK(mw::test::allocations_in([&] { result = evaluate(view); }).count == 0);
  CHECK(all(result == select(view.live(), (111 * pack::indices()) + 321, -mw::infinity)));
}

double plain_function(double a, const Eigen::VectorXd& v) { return a + (10 * v[0]) + (100 * v[1]); }

constexpr auto generic = [](auto a, const auto& v) { return a + (10 * v[0]) + (100 * v[1]); };

}  // namespace

TEST_CASE("functions of auto run in lanes, and functions of doubles one chain at a time") {
  constexpr auto scalar = mw::calling::lane_by_lane;
  check_form(generic, mw::calling::in_lanes);
  check_form(std::cref(generic), mw::calling::in_lanes);
  check_form(mw::scalar(generic), scalar);
  check_form(plain_function, scalar);
  check_form(std::ref(plain_function), scalar);
  check_form(std::function(plain_function), scalar);
  check_form([](double a, const Eigen::Ref<const Eigen::VectorXd>& v) { return generic(a, v); }, scalar);
  check_form([](const double& a, const Eigen::Vector2d& v) noexcept { return generic(a, v); }, scalar);
  check_form([](double a, const std::vector<double>& v) { return generic(a, v); }, scalar);
  check_form([](double a, std::array<double, 2> v) { return generic(a, v); }, scalar);
  check_form([](double a, std::span<const double> v) { return generic(a, v); }, scalar);
  check_form([scratch = std::make_unique<double>()](
                 double a, const double* v) mutable { return *scratch = generic(a, v); },
             scalar);
}

TEST_CASE("a function of doubles is not called for idle lanes, outside the bounds, or with new storage") {
  std::vector<double> seen;
  std::vector<const double*> storage;
  auto record = [&](const Eigen::VectorXd& v) {
    seen.push_back(v[0]);
    storage.push_back(v.data());
    return 0.0;
  };
  auto view = view_of(mw::density(std::ref(record), mw::bounded("v", 1, 4, 1)));
  CHECK(all((evaluate(view) == 0) ^ !((pack::indices() == 1) | (pack::indices() == 2))));
  CHECK(seen == std::vector{2.0, 3.0});
  CHECK(storage[0] == storage[1]);
}

TEST_CASE("run-time parameters keep their names and bounds, and arrive as one array") {
  const auto target = mw::density([](const double* p) { return p[0] * p[2]; },
                                  mw::parameters({{"mass", 0, 3.5}, {"shift"}, {"rate", 3.5}}));
  auto view = view_of(target);
  const pack result = evaluate(view);
  CHECK(target.observed()->label(2) == "rate");
  CHECK(std::array{result.lane(0), result.lane(1), result.lane(2), result.lane(3)} ==
        std::array{-mw::infinity, 8., 15., -mw::infinity});
}

TEST_CASE("a density in two parts tempers only its likelihood, and skips it where the prior is zero") {
  int calls = 0;
  auto view =
      view_of(mw::density([](auto x) { return select(x > 1, -x, -mw::infinity); },
                          [&](double x) { return ++calls, x > 4 ? -mw::infinity : -10 * x; }, mw::real("x")));
  view.set_inverse_temperature(select(pack::indices() < 3, 0.5, 0));
  view.use(mw::scale::declared);
  const pack result = evaluate(view);
  CHECK(calls == 4);
  CHECK(std::array{result.lane(0), result.lane(1), result.lane(3), result.lane(4)} ==
        std::array{-mw::infinity, -12., -4., -5.});
}

TEST_CASE("intervals have the right Jacobian and inverse, and keep their digits") {
  std::mt19937_64 bits(1);
  std::normal_distribution<> normal;
  for (const auto& [low, high] : {std::pair{2., 5.},
                                  {0., mw::infinity},
                                  {-mw::infinity, 3.},
                                  {-mw::infinity, mw::infinity},
                                  {-1e308, 1e308}}) {
    const mw::detail::interval range("x", low, high);
    for (int trial = 0; trial < 200; ++trial) {
      const double free = normal(bits) * (trial % 2 == 0 ? 3 : 1e-3);
      double log_jacobian = 0;
      double ignored = 0;
      const double value = range.to_value(free, log_jacobian);
      const double slope =
          (range.to_value(free + 1e-5, ignored) - range.to_value(free - 1e-5, ignored)) / 2e-5;
      CAPTURE(low, high, free);
      REQUIRE(log_jacobian == Approx(std::log(std::abs(slope))).epsilon(0).margin(1e-6));
      REQUIRE(range.to_free(value) == Approx(free).epsilon(1e-9).margin(1e-14));
    }
  }
  const mw::detail::interval vast("x", -1e100, 1e100);
  double ignored = 0;
  CHECK(vast.to_value(vast.to_free(1.5), ignored) == Approx(1.5).epsilon(1e-14));
}

TEST_CASE("labels count from 1, and values follow them") {
  mw::names all;
  all.add({"mu"});
  all.add({"v", {12}});
  all.add({"m", {3, 2}});
  for (std::size_t i = 0; i < all.size(); ++i) CHECK(all.find_scalar(all.label(i)) == i);
  CHECK(all.label(10) == "v[10]");
  CHECK(all.label(14) == "m[2,1]");
  for (const char* unknown : {"v[0]", "v[13]", "v[01]", "v[1", "v[]", "mu[1]", "m[1]", "m[1,3]", "", "nu"}) {
    CHECK_THROWS_WITH(all.find(unknown), mentions("unknown name") && mentions("mu, v[1] to v[12]"));
  }
  CHECK_THROWS_WITH(all.find_scalar("v"), mentions("'v[1]'"));
  CHECK_THROWS_WITH(all.add({"v[2]"}), mentions("twice"));
  all.add({"w[2]"});
  CHECK_THROWS_WITH(all.add({"w", {2}}), mentions("'w[2]' is used twice"));
}

TEST_CASE("bad parameters are refused by name") {
  CHECK_THROWS_WITH(mw::real("eta", 0), mentions("eta") && mentions("at least 1, got 0"));
  CHECK_THROWS_WITH(mw::positive("tau", -2), mentions("got -2"));
  CHECK_THROWS_WITH(mw::bounded("p", 1, 1), mentions("p: the lower bound"));
  CHECK_THROWS_WITH(mw::bounded("p", 0, mw::not_a_number), mentions("nan"));
  CHECK_THROWS_WITH(mw::parameters({}), mentions("at least 1"));
  CHECK_THROWS_WITH(mw::density(generic, mw::real("a"), mw::positive("a", 2)), mentions("'a' is used twice"));
  CHECK_THROWS_WITH(mw::density(generic, mw::real(""), mw::positive("a", 2)), mentions("empty"));
  CHECK_THROWS_WITH(view_of(mw::density([](const Eigen::Vector3d& v) { return v[2]; }, mw::real("v", 2))),
                    mentions("v has 2") && mentions("holds 3"));
  STATIC_REQUIRE(mw::constraint<mw::detail::elementwise<mw::detail::interval>>);
  STATIC_REQUIRE_FALSE(mw::constraint<mw::detail::interval>);
}
