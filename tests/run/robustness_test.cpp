// A seeded slice of the robustness study, and the checks of warm-up that it rests on.
#include <cmath>
#include <cstddef>
#include <functional>
#include <numbers>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/generated_models.hpp"
#include "support/outcomes.hpp"

namespace mw = mixwell;
using mw::test::generated_model;
using mw::test::model_family;

namespace {

using scalar_density = decltype(mw::test::get_scalar_density(generated_model{}));

auto sample_auto(const generated_model& model, const mw::options& options) {
  return mw::sample(model.make_target(model), options);
}

/// With the parameters of a generated model, so that it needs no sampler type of its own.
auto sample_scale(const std::function<double(double)>& log_density, const mw::options& options) {
  const scalar_density whole = [&](const Eigen::VectorXd& beta, double spread, double tau,
                                   const Eigen::VectorXd& z) {
    return log_density(tau) - spread - ((beta.squaredNorm() + z.squaredNorm()) / 2);
  };
  generated_model shape;
  shape.x.resize(0, 1);
  return mw::sample(shape.make_target(whole), options);
}

std::string join_warnings(const auto& fit) {
  std::string text;
  for (const std::string& warning : fit.warnings()) text += warning;
  return text;
}

/// A log density that is given as a function of a point.
class function_evaluator final : public mw::detail::point_evaluator {
 public:
  explicit function_evaluator(std::function<double(const Eigen::VectorXd&)> function)
      : function_(std::move(function)) {}

  [[nodiscard]] bool has_gradient() const override { return false; }

 private:
  std::vector<double> evaluate_points(std::span<const double> base, std::size_t count, point_writer write,
                                      double* /*gradients*/) override {
    std::vector<double> values;
    for (std::size_t k = 0; k < count; ++k) {
      Eigen::VectorXd point = Eigen::VectorXd::Map(base.data(), std::ssize(base));
      write(k, {point.data(), base.size()});
      values.push_back(function_(point));
    }
    return values;
  }

  std::function<double(const Eigen::VectorXd&)> function_;
};

}  // namespace

TEST_CASE("sample is right in any units, at no more than three times the cost of a rescaled covariate") {
  mw::test::outcome_counts counts;
  for (const model_family family : {model_family::linear, model_family::logistic, model_family::poisson,
                                    model_family::weibull, model_family::hierarchical_poisson}) {
    const int number = static_cast<int>(family);
    const generated_model standard = mw::test::generate_model(family, number, 12);
    const auto expected = mw::test::summarize_reference(
        get_standardised_draws(standard, sample_auto(standard, {.ess = 4000, .seed = 0})));
    const auto standard_record = sample_auto(standard, {.seed = 0}).record();
    double log_cost = 0;
    constexpr int seed_count = 4;
    for (int seed = 1; seed <= seed_count; ++seed) {
      const generated_model model = change_units(standard, {true, seed > 1, seed > 2}, (10 * number) + seed);
      const auto get_draws = [&](const auto& fit) { return get_standardised_draws(model, fit); };
      const auto run_auto = [&] {
        auto fit = sample_auto(model, {.seed = seed});
        log_cost +=
            std::log(static_cast<double>(fit.record().warmup_log.calls + fit.record().log.calls) /
                     static_cast<double>(standard_record.warmup_log.calls + standard_record.log.calls));
        return fit;
      };
      const auto run_double = [&] {
        return mw::sample(model.make_target(get_scalar_density(model)), {.seed = seed});
      };
      UNSCOPED_INFO(counts.record(run_auto, get_draws, expected));
      if (model.group_count == 1) UNSCOPED_INFO(counts.record(run_double, get_draws, expected));
    }
    CHECK(log_cost / seed_count < std::log(3));
  }
  CHECK(counts.thrown == 0);
  CHECK(counts.wrong <= counts.get_max_wrong());
  CHECK(counts.warned <= 3);  // a rate of 2% exceeds this in fewer than 1% of seeds
}

TEST_CASE("the prior 1 / tau is reported as improper, and proper priors on the same likelihood are not") {
  const auto log_likelihood = [](double tau) {
    return (-4 * std::log1p(tau * tau)) - (20 / (1 + (tau * tau)));
  };
  for (int seed = 1; seed <= 5; ++seed) {
    const auto get_warnings = [&](const auto& log_prior) {
      return join_warnings(sample_scale([&](double tau) { return log_likelihood(tau) + log_prior(tau); },
                                        {.draws = 100, .seed = seed}));
    };
    CHECK_THAT(get_warnings([](double tau) { return -std::log(tau); }), mentions("as tau decreases"));
    CHECK_THAT(get_warnings([](double tau) { return -0.998 * std::log(tau); }), !mentions("does not decay"));
    CHECK_THAT(get_warnings([](double tau) { return -std::log1p(tau * tau); }), !mentions("does not decay"));
    CHECK_THAT(get_warnings([](double tau) { return tau < 1e-9 ? -mw::infinity : -std::log(tau); }),
               !mentions("does not decay"));
    CHECK_THAT(get_warnings([](double tau) { return mw::lognormal(0, 100).log_density(tau); }),
               !mentions("does not decay"));
  }
}

TEST_CASE("Laplace's estimate is exact for a normal in any units, from any point") {
  for (int seed = 1; seed <= 20; ++seed) {
    const Eigen::MatrixXd map = mw::test::draw_unit_change(4, {.rescale = true, .rotate = true}, seed);
    const auto log_density = [&](const Eigen::VectorXd& x) {
      return -(map.lazyProduct(x).array() - 1).square().sum() / 2;
    };
    function_evaluator evaluator(log_density);
    std::vector<double> point(4);
    const auto fit = mw::detail::fit_local_quadratic(evaluator, point, -2);
    if (!fit) FAIL("there is no fit for seed " << seed);
    const mw::detail::local_quadratic quadratic = fit.value_or(mw::detail::local_quadratic{});
    const Eigen::MatrixXd precision = map.transpose().lazyProduct(map);
    CHECK(quadratic.get_log_mass() ==
          Approx(-mw::cholesky(precision).diagonal().array().log().sum()).margin(1e-4));
    CHECK(mw::detail::take_newton_step(evaluator, point, quadratic, 10) == Approx(0).margin(1e-6));
  }
}

TEST_CASE("an outlier is moved for its mass, and not for its density") {
  const auto resolve = [](double log_weight) {
    // The second mode is 1e9 times wider in each of two directions.
    const auto log_density = [&](const Eigen::VectorXd& x) {
      return x[0] < 100
                 ? -x.squaredNorm() / 2
                 : log_weight - (18 * std::numbers::ln10) - (((x.array() - 1e11) / 1e9).square().sum() / 2);
    };
    function_evaluator evaluator(log_density);
    std::vector<mw::detail::chain_point> points{{0, 0, {0, 0}},
                                                {1, log_density(Eigen::Vector2d(1e11, 1e11)), {1e11, 1e11}}};
    mw::detail::resolve_outliers(evaluator, points);
    return std::pair{points[0].is_relocated, points[1].is_relocated};
  };
  CHECK(resolve(-25) == std::pair{false, true});
  CHECK(resolve(-15) == std::pair{false, false});
  CHECK(resolve(0) == std::pair{false, false});
}

TEST_CASE("a parameter that never moves is a warning, and a value that its constraint fixes is not") {
  const auto summarise = [](std::vector<std::size_t> structural_rows) {
    mw::run_record record = sample_scale([](double tau) { return -tau; }, {.draws = 1, .seed = 1}).record();
    CHECK(record.parameter_count == 4);
    record.structural_rows = std::move(structural_rows);
    std::vector rows(
        4, mw::statistics{.ess_bulk = 1e3, .ess_tail = 1e3, .rhat = 1, .stuck_chains = {}, .reason = {}});
    rows[2].constant = true;
    return join_warnings(mw::summary(record, rows, 0));
  };
  CHECK_THAT(summarise({}), mentions("No chain ever moved tau"));
  CHECK_THAT(summarise({2}), !mentions("ever moved"));

  const mw::space space(mw::real("a"), mw::real("b", 3).hidden(), mw::cholesky_correlation("l", 2),
                        mw::simplex("p", 3));
  CHECK(mw::detail::find_structural_rows<mw::lanes<1>>(space) == std::vector<std::size_t>{1, 3});
}

TEST_CASE("a chain that is stuck at the maximum does not make a quantity discrete") {
  mw::generator random(1);
  Eigen::MatrixXd draws = Eigen::MatrixXd::NullaryExpr(500, 8, [&] { return random.normal(); });
  CHECK(mw::summarize(Eigen::MatrixXd(draws.cwiseMin(1.0))).discrete);
  draws.col(3).tail(400).setConstant(9.5);
  CHECK(!mw::summarize(draws).discrete);
}

TEST_CASE("a spike and a slab are not taken for a heavy tail") {
  mw::generator random(1);
  const Eigen::MatrixXd draws = Eigen::MatrixXd::NullaryExpr(
      2000, 8, [&] { return random.uniform() < 0.02 ? random.normal() : 1e-6 * random.normal(); });
  CHECK(!mw::summarize(draws).heavy_tailed);
}
