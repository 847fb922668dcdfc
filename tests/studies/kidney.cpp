// A Weibull survival regression on age in years, whose density overflows at most random starts. Every one of
// 50 seeds must be right, with no warning. The reference is a long run with age standardised.
#include <cstdio>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/outcomes.hpp"

namespace mw = mixwell;

namespace {

/// The covariate is (age - `centre`) / `unit`. The priors are too wide for that to matter.
auto make_model(const mw::test::table& data, double centre, double unit) {
  const Eigen::ArrayXd disease = data.numbers("disease");
  const Eigen::VectorXi patient = data.numbers("patient").cast<int>();
  Eigen::MatrixXd x(data.rows(), 6);
  x << Eigen::VectorXd::Ones(data.rows()), (data.numbers("age").array() - centre) / unit, data.numbers("sex"),
      (disease == 1).cast<double>(), (disease == 2).cast<double>(), (disease == 3).cast<double>();
  Eigen::MatrixXd to_years = Eigen::MatrixXd::Identity(6, 6);
  to_years.col(1).head(2) << -centre / unit, 1 / unit;
  const auto beta = mw::real("beta", 6);
  const auto z = mw::real("z", 38);
  const auto shape = mw::positive("shape");
  const auto sigma = mw::positive("sigma");
  const auto scale =
      exp(-(mw::data(x) * beta + sigma * z[std::vector(patient.begin(), patient.end())]) / shape);
  const auto time = mw::data(data.numbers("time"));
  return std::pair{
      mw::model(beta.follows(mw::normal(0, 100)), shape.follows(mw::gamma(1, 0.001)),
                sigma.follows(mw::normal(0, 1)), z.follows(mw::normal(0, 1)),
                mw::log_likelihood(select(mw::data(data.numbers("censored")) == 1, -pow(time / scale, shape),
                                          log_density(mw::weibull(shape, scale), time)))),
      to_years};
}

std::vector<Eigen::MatrixXd> get_draws(const mw::fit<mw::trace>& fit, const Eigen::MatrixXd& to_years) {
  std::vector<Eigen::MatrixXd> draws;
  for (const char* name :
       {"beta[1]", "beta[2]", "beta[3]", "beta[4]", "beta[5]", "beta[6]", "shape", "sigma"})
    draws.push_back(fit.draws(name));
  draws[0] += to_years(0, 1) * draws[1];
  draws[1] *= to_years(1, 1);
  return draws;
}

}  // namespace

TEST_CASE("a survival regression on age in years is right in every seed") {
  const auto file = mw::test::data_file("models/kidney_weibull/data.csv");
  if (!file) return;
  const auto data = mw::test::read_table(*file);
  const auto [standardised, to_years] = make_model(data, 44, 15);
  const auto expected = mw::test::summarize_reference(
      get_draws(mw::sample(standardised, {.ess = 50'000, .seed = 0}), to_years));
  CHECK(expected[0].mean == Approx(-4.82).margin(0.03));
  const auto raw = make_model(data, 0, 1);
  mw::test::outcome_counts counts;
  for (int seed = 1; seed <= 50; ++seed) {
    CAPTURE(seed);
    const auto failure = counts.record([&] { return mw::sample(raw.first, {.seed = seed}); },
                                       [&](const auto& fit) { return get_draws(fit, raw.second); }, expected);
    CAPTURE(failure);
    CHECK(failure.empty());
  }
  std::printf("%d of 50 seeds are right, with no warning\n", counts.right);
}
