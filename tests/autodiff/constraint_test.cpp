// Constraints and derived quantities: transforms, Jacobians, gradients, and draws with exact moments.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/run/sampler.hpp>
#include <mixwell/target.hpp>
// clang-format off
#include <Eigen/LU>
// clang-format on

#include "differences.hpp"

namespace {

namespace mw = mixwell;
using mw::test::distance;
using mw::test::pack;
using mw::test::started_view;
using std::numbers::pi;

Eigen::VectorXd spread(std::size_t size, double phase) {
  return Eigen::VectorXd::NullaryExpr(static_cast<Eigen::Index>(size), [=](Eigen::Index i) {
    return 2 * std::sin(phase + static_cast<double>(1 + (i * i)));
  });
}

/// The density is over the values in `rows`. With none given, the Jacobian is left to the sampling test.
void check_transform(const auto& parameter, const std::vector<int>& rows) {
  INFO(parameter.name);
  const mw::space space(parameter);
  const Eigen::VectorXd weights = spread(space.size(), 0.5);
  for (int seed = 0; seed < 20; ++seed) {
    const Eigen::VectorXd free = spread(space.free_size(), seed);
    Eigen::VectorXd values(space.size());
    const double log_jacobian = space.constrain(free.data(), values.data());
    const std::vector<pack> in_lanes(values.begin(), values.end());
    CHECK(all(space.contains(in_lanes.data())));

    Eigen::VectorXd back = 0 * free;
    if (rows.empty()) back = -free;
    space.unconstrain(values.data(), back.data());
    CHECK((back - free).norm() < 1e-10);

    Eigen::VectorXd gradient(free.size());
    space.pull_back(free.data(), values.data(), weights.data(), gradient.data());
    Eigen::MatrixXd jacobian(rows.size(), free.size());
    for (Eigen::Index k = 0; k < free.size(); ++k) {
      Eigen::VectorXd change = 0 * values;
      double slope = 0;
      for (const double step : {-1e-6, 1e-6}) {
        Eigen::VectorXd moved = free;
        Eigen::VectorXd there(space.size());
        moved[k] += step;
        slope += space.constrain(std::as_const(moved).data(), there.data()) / (2 * step);
        change += there / (2 * step);
      }
      jacobian.col(k) = change(rows);
      CHECK(gradient[k] == Approx(slope + change.dot(weights)).margin(1e-6));
    }
    if (!rows.empty()) CHECK(log_jacobian == Approx(std::log(std::abs(jacobian.determinant()))).margin(1e-5));
  }
}

// Independent parts, each with known moments.
const auto everything = mw::density(
    [](auto low, auto high, auto angle, const auto& cuts, const auto& waits, const auto& shares,
       const auto& correlation, const auto& covariance) {
      auto lp = (2 - low) + (high + 1) - (2 * cos(angle)) - (cuts.squaredNorm() / 2) - waits.sum();
      lp += log(shares[1]) + (2 * log(shares[2]));
      lp += log(correlation(1, 1));  // LKJ with shape 1
      return lp + log(covariance(0, 0)) - (covariance.squaredNorm() / 2);
    },
    mw::above("low", 2), mw::below("high", -1), mw::periodic("angle", -pi, pi), mw::ordered("cuts", 2),
    mw::positive_ordered<2>("waits"), mw::simplex("shares", 3), mw::cholesky_correlation("R", 3).hidden(),
    mw::cholesky_covariance<2>("L").hidden(),
    mw::derived("cosine",
                [](auto /*low*/, auto /*high*/, auto angle, const auto&... /*rest*/) { return cos(angle); }),
    mw::derived("moments", 6, [](const auto&... all) {
      const auto& r = std::get<6>(std::tie(all...));
      const auto& l = std::get<7>(std::tie(all...));
      const auto last = r.row(2).dot(r.row(1));
      return std::tuple{square(r(1, 0)),        square(r(2, 0)),        square(last),
                        l.row(0).squaredNorm(), l.row(1).squaredNorm(), square(l(1, 0))};
    }));

void check_mean(const auto& summary, const std::string& name, double exact) {
  INFO(name << " has mean " << summary[name].mean << ", not " << exact);
  CHECK(summary[name].ess_bulk > 2000);
  CHECK(std::abs(summary[name].mean - exact) < 4.5 * summary[name].mcse_mean);
}

}  // namespace

TEST_CASE("each transform has the right inverse, Jacobian and gradient") {
  check_transform(mw::parameters({{"a"}, {"b", 1}, {"c", -mw::infinity, 2}, {"d", -1, 3}}), {0, 1, 2, 3});
  check_transform(mw::positive("m", 2, 2), {0, 1, 2, 3});
  check_transform(mw::ordered("ordered", 3), {0, 1, 2});
  check_transform(mw::positive_ordered("positive_ordered", 3), {0, 1, 2});
  check_transform(mw::simplex("simplex", 5), {0, 1, 2, 3});
  check_transform(mw::cholesky_covariance("covariance", 3), {0, 1, 2, 4, 5, 8});
  check_transform(mw::cholesky_correlation("correlation", 4), {1, 2, 3, 6, 7, 11});
  check_transform(mw::periodic("periodic", 0, 24, 2), {});
}

TEST_CASE("a periodic parameter adds nothing to the mass of its density") {
  const mw::space space(mw::periodic("hour", 0, 24));
  constexpr double step = 1e-3;
  double mass = 0;
  for (int i = 1; i < 8000; ++i) {
    const Eigen::Vector2d free(i * step, 0);
    double value = 0;
    mass += std::exp(space.constrain(free.data(), &value)) * 2 * pi * free[0] * step;
  }
  CHECK(mass == Approx(24));
}

TEST_CASE("gradients go through every constraint, in lanes") {
  auto whole = started_view(everything);
  mw::test::check_against_differences(whole);
  CHECK_THROWS_WITH(whole.require_volume("walk"), mentions("cannot move shares"));
}

TEST_CASE("a change of scale keeps the radius behind a periodic parameter") {
  auto view = started_view(everything);
  std::ranges::copy(view.position(), view.proposal().begin());
  view.proposal()[2] *= 1.5;
  view.evaluate();
  view.accept(view.live());
  const pack before = view.position()[2];
  view.use(mw::scale::declared);
  view.use(mw::scale::unconstrained);
  CHECK(distance(view.position()[2], before) < 1e-12);
}

TEST_CASE("draws under every constraint have their exact moments") {
  const auto summary =
      mw::sampler{everything, mw::random_walk{}}.run({.draws = 4000, .thin = 40, .seed = 1}).summary();
  check_mean(summary, "low", 3);
  check_mean(summary, "high", -2);
  // The mode is on the seam. The figure is I1(2) / I0(2).
  check_mean(summary, "angle", 0);
  check_mean(summary, "cosine", -0.697774657964008);
  check_mean(summary, "cuts[1]", -std::numbers::inv_sqrtpi);
  check_mean(summary, "cuts[2]", std::numbers::inv_sqrtpi);
  check_mean(summary, "waits[1]", 0.5);
  check_mean(summary, "waits[2]", 1.5);
  for (int i = 1; i <= 3; ++i) check_mean(summary, "shares[" + std::to_string(i) + "]", i / 6.0);
  // Each correlation has variance 1/4, and by Bartlett's decomposition L Lᵀ is Wishart with 2 degrees.
  const std::vector exact{0.25, 0.25, 0.25, 2.0, 2.0, 1.0};
  for (std::size_t i = 0; i < exact.size(); ++i)
    check_mean(summary, "moments[" + std::to_string(i + 1) + "]", exact[i]);
}

TEST_CASE("what cannot work under a constraint is refused") {
  const mw::sampler fixed{everything, mw::random_walk{{.scale = 0.1}}};
  CHECK_THROWS_WITH(fixed.run({.draws = 1}), mentions("random_walk") && mentions("cannot move shares"));
  const auto starting = [](const mw::start& at) { return started_view(everything, {at}).dimension(); };
  CHECK_NOTHROW(starting({"shares", {0.1, 0.2, 0.7}}));
  CHECK_THROWS_WITH(starting({"shares", {0.1, 0.2, 0.3}}),
                    mentions("shares[3] = 0.3") && mentions("sum of 1"));
  CHECK_THROWS_WITH(starting({"cuts", {1, 1}}), mentions("cuts must be finite and strictly increasing"));
  CHECK_THROWS_WITH(starting({"L", {1, 0, 0.5, 1}}),
                    mentions("L[1,2] = 0.5") && mentions("lower triangular"));
  CHECK_THROWS_WITH(starting({"angle", 4}), mentions("angle = 4"));
  CHECK_THROWS_WITH(mw::simplex("p", 1), mentions("p: a simplex needs at least 2"));
  CHECK_THROWS_WITH(mw::real("m", 2, 0), mentions("2 x 0"));
  CHECK_THROWS_WITH(mw::periodic("t", 0, mw::infinity), mentions("t: a period must be finite"));
}

TEST_CASE("a matrix's values follow its labels, also in a function of doubles") {
  using by_rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::MatrixXd given{{11, 12}, {21, 22}, {31, 32}};
  const auto target = mw::density([](const Eigen::MatrixXd& m) { return m(2, 0); },
                                  [](const by_rows& m) { return m(0, 1); }, mw::real("m", 3, 2));
  auto view = started_view(target, {{"m", given}});
  CHECK(view.values()[target.observed()->find_scalar("m[2,1]")].lane(0) == 21);
  CHECK(view.log_prior().lane(0) == 31);
  CHECK(view.log_likelihood().lane(0) == 12);
}

TEST_CASE("derived quantities cost nothing until they are looked at") {
  int densities = 0;
  int cubes = 0;
  const auto both = [&](double x) {
    ++densities;
    return std::tuple{-x * x, std::vector{2 * x, 3 * x}};
  };
  const auto cube = [&](double x) {
    ++cubes;
    return x * x * x;
  };
  const auto target =
      mw::density(both, mw::real("x"), mw::derived("cube", cube), mw::derived("multiples", 2));
  CHECK(target.observed()->label(2) == "multiples[2]");
  auto view = started_view(target);
  const auto check_observables = [&] {
    const auto seen = view.observables();
    CHECK(distance(seen[2], 3 * view.values()[0]) == 0);
    CHECK(distance(seen[3], pow(view.values()[0], 3)) < 1e-15);
  };
  check_observables();

  densities = cubes = 0;
  for (const int moving : {3, 2, 0}) {
    view.proposal()[0] = view.position()[0] + 1;
    view.evaluate();
    view.accept(pack::indices() < moving);
  }
  check_observables();
  CHECK(densities == 3 * 8);
  CHECK(cubes == 3);

  view.swap_state(0, view, 7);
  check_observables();
  view.edit_values()[0] = 5;
  check_observables();
}

TEST_CASE("a derived quantity with a wrong size or name is refused") {
  const auto flat = [](auto x) { return -x * x; };
  auto view = started_view(mw::density(flat, mw::real("x"), mw::derived("pair", 2, flat)));
  CHECK_THROWS_WITH(view.observables(), mentions("pair must have size 2"));
  CHECK_THROWS_WITH(mw::density(flat, mw::real("x").hidden(), mw::derived("x", flat)),
                    mentions("'x' is used twice"));
}
