// Leave-one-out, against R's loo (see expected.R) and against a model whose answer is known.
#include <cmath>
#include <vector>

#include <mixwell/distribution.hpp>
#include <mixwell/formula.hpp>
#include <mixwell/integrate/leave_one_out.hpp>
#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/run/sampler.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

Eigen::MatrixXd example_log_likelihood() {
  const Eigen::Vector4d y{-1, 0.2, 0.5, 2};
  Eigen::MatrixXd values(2000, 4);
  for (Eigen::Index row = 0; row < values.rows(); ++row) {
    const double u = std::fmod(static_cast<double>(row + 1) * 0.6180339887498949, 1);
    for (Eigen::Index i = 0; i < 4; ++i)
      values(row, i) = mw::normal(0.4 * std::log(u / (1 - u)), 1.5).log_density(y[i]);
  }
  return values;
}

}  // namespace

TEST_CASE("Leave-one-out matches R's loo") {
  const mw::loo_result loo = mw::leave_one_out(example_log_likelihood(), {.independent = true});
  CHECK(loo.elpd.value == Approx(-7.494334416183).epsilon(1e-10));
  CHECK(loo.elpd.se == Approx(1.125110666838).epsilon(1e-10));
  CHECK(loo.effective_parameters.value == Approx(0.829028191373).epsilon(1e-10));
  CHECK(loo.effective_parameters.se == Approx(0.456144338962).epsilon(1e-10));
  CHECK(loo.pointwise[0].tail.k == Approx(0.585416840985).epsilon(1e-10));
  CHECK(loo.pointwise[1].mcse == Approx(0.00942254507195).epsilon(0.01));
  CHECK(std::isnan(loo.mcse));
  CHECK_THAT(mw::detail::message(loo), mentions("1 of 4") && mentions("observation 4, Pareto k is 0.72"));

  const Eigen::MatrixXd worse = example_log_likelihood().array() - 1;
  const mw::loo_sum gain = mw::elpd_difference(loo, mw::leave_one_out(worse, {.independent = true}));
  CHECK(gain.value == Approx(4));
  CHECK(gain.se < 1e-12);
}

TEST_CASE("Leave-one-out of a fitted model gives the exact predictive densities") {
  const std::vector y{0.3, -1.1, 0.8, 1.9, 0.1, -0.4, 1.2, 0.6, -0.2, 1.0, 0.4};
  const auto mu = mw::real("mu");
  const auto model = mw::model(mu.follows(mw::normal(0, 1)), mw::data(y).follows(mw::normal(mu, 1)));
  const auto fit = mw::sampler{model, mw::random_walk{}}.run({.chains = 7, .draws = 3001, .seed = 1});
  const mw::loo_result loo = mw::leave_one_out(model, fit);
  CHECK(loo.warnings.empty());
  CHECK(loo.mcse < 0.05);
  REQUIRE(loo.pointwise.size() == y.size());
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double exact = mw::normal((4.6 - y[i]) / 11, std::sqrt(1 + 1. / 11)).log_density(y[i]);
    CHECK(std::abs(loo.pointwise[i].elpd - exact) < 4.5 * loo.pointwise[i].mcse);
  }
}

TEST_CASE("Leave-one-out refuses a fit of other data") {
  const auto mu = mw::real("mu");
  const auto make_model = [&](const std::vector<double>& y) {
    return mw::model(mu.follows(mw::normal(0, 1)), mw::data(y).follows(mw::normal(mu, 1)));
  };
  const auto fit = mw::sampler{make_model({0.3, -1.1, 0.8}), mw::random_walk{}}.run(
      {.chains = 1, .draws = 500, .seed = 1});
  CHECK(mw::leave_one_out(make_model({0.3, -1.1, 0.8}), fit).pointwise.size() == 3);
  for (const auto& y : {std::vector{0.3, -1.1, 0.801}, std::vector{0.3, -1.1}})
    CHECK_THROWS_WITH(mw::leave_one_out(make_model(y), fit), mentions("another model or other data"));
}

TEST_CASE("Leave-one-out refuses what it cannot use") {
  Eigen::MatrixXd values = example_log_likelihood();
  CHECK_THROWS_WITH(mw::leave_one_out(values, {.chains = 3}), mentions("2000 draws cannot be 3 chains"));
  CHECK_THROWS_WITH(mw::leave_one_out(Eigen::MatrixXd(100, 0)), mentions("no observations"));
  CHECK_THAT(mw::leave_one_out(Eigen::MatrixXd(values.topRows(10))).warnings.at(0), mentions("too few"));
  CHECK_THROWS_WITH(mw::elpd_difference(mw::leave_one_out(values), mw::loo_result{}),
                    mentions("4 observations"));
  values(5, 2) = -mw::infinity;
  CHECK_THROWS_WITH(mw::leave_one_out(values), mentions("observation 3"));
}
