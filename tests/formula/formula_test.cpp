#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "formula/evaluation.hpp"

namespace {

namespace mw = mixwell;
using mw::test::check_densities;
using mw::test::check_slopes;
using mw::test::near;
using mw::test::random_view;
using one = mw::lanes<1>;
using pack = mw::lanes<mw::narrow_width>;

/// Uniform on (-1, 1).
Eigen::MatrixXd noise(Eigen::Index rows, Eigen::Index columns, unsigned seed) {
  std::mt19937 random(seed);
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return (random() * 0x1p-31) - 1; });
}

/// One chain's evaluator, on the declared scale.
template <class Target>
struct probe {
  Target target;
  typename Target::template evaluator<one> evaluator{target, mw::placement{}};
  mw::density_log log = {};
  one::mask wanted{true};

  mw::log_parts<one> parts(const std::vector<one>& values) { return evaluator(values.data(), wanted, log); }
  double operator()(const std::vector<one>& values) {
    const auto [prior, likelihood] = parts(values);
    return (prior + likelihood).lane(0);
  }
  std::vector<one> gradient(const std::vector<one>& values, double beta = 1) {
    std::vector<one> slopes(values.size());
    evaluator.gradient(values.data(), wanted, beta, slopes.data(), log);
    return slopes;
  }
};
template <class Target>
probe(Target) -> probe<Target>;

/// Two likelihoods on one predictor with two kinds of group effects.
struct survey {
  Eigen::MatrixXd x;
  Eigen::VectorXd y, sd;
  Eigen::VectorXi yes, county, year;

  explicit survey(Eigen::Index rows)
      : x(noise(rows, 3, 1)),
        y(noise(rows, 1, 2)),
        sd(noise(rows, 1, 3).array() + 2),
        yes((noise(rows, 1, 4).array() > 0).cast<int>()),
        county((noise(rows, 1, 5).array().abs() * 7).cast<int>()),
        year((noise(rows, 1, 6).array().abs() * 2).cast<int>()) {}

  [[nodiscard]] auto formula() const {
    const auto beta = mw::real("beta", 3);
    const auto tau = mw::positive("tau");
    const auto eta = mw::real("eta", 7);
    const auto trend = mw::real("trend", 2);
    const auto mean =
        mw::data(x) * beta - at(trend, mw::data(year)) / 2 + (tau * eta)[mw::data(county)] + tau;
    return mw::model(beta, tau.follows(mw::gamma(2, 3)), eta.follows(mw::normal(0, 1)),
                     mw::data(y).follows(mw::normal(mean, mw::data(sd))),
                     mw::data(yes).follows(mw::bernoulli_logit(mean)), mw::derived("effect", tau * eta));
  }

  [[nodiscard]] auto lambda() const {
    return mw::density(
        [this](const auto& beta, auto tau, const auto& eta, const auto& trend) {
          auto lp = mw::gamma(2, 3).log_density(tau) + mw::normal(0, 1).log_density(eta);
          for (Eigen::Index i = 0; i < y.size(); ++i) {
            auto mean = (tau * eta[county[i]]) + tau - (trend[year[i]] / 2);
            for (int k = 0; k < 3; ++k) mean += x(i, k) * beta[k];
            lp += mw::normal(mean, sd[i]).log_density(y[i]) + mw::bernoulli_logit(mean).log_density(yes[i]);
          }
          return lp;
        },
        mw::real("beta", 3), mw::positive("tau"), mw::real("eta", 7), mw::real("trend", 2));
  }
};

}  // namespace

TEST_CASE("a model equals the same lambda, at any number of rows and chains") {
  // Few rows are summed as they are and many through their QR factor; 1109 takes three logs of products.
  const survey data(GENERATE(0, 1, 5, 37, 1109));
  const auto target = data.formula();
  const auto expected = random_view<pack>(data.lambda());
  for (const std::size_t chains : {2, 8}) {
    check_densities(random_view<pack>(target, 0.8, chains), expected);
    check_slopes(random_view<pack>(target, 0.8, chains));
  }
  check_densities(random_view<one>(target), expected);
  check_slopes(random_view<one>(target));
}

TEST_CASE("a model knows its parameters, its prior, its observations and who reads what") {
  const survey data(40);
  probe model{data.formula()};
  const auto& target = model.target;
  std::vector<std::string> order;
  for (const auto& each : target.observed()->variables()) order.push_back(each.name);
  CHECK(order == std::vector<std::string>{"beta", "tau", "eta", "trend", "effect"});

  std::vector<one> at(13, 0.25);
  const auto [prior, likelihood] = model.parts(at);
  CHECK(prior.lane(0) == near(mw::gamma(2, 3).log_density(0.25) + (7 * mw::normal(0, 1).log_density(0.25))));

  std::vector<one> each(target.observations());
  REQUIRE(each.size() == 80);
  model.evaluator.pointwise(at.data(), model.wanted, each.data());
  CHECK(std::accumulate(each.begin(), each.end(), one(0)).lane(0) == near(likelihood.lane(0)));
  const double mean = (0.25 * data.x.row(3).sum()) - 0.125 + 0.0625 + 0.25;
  CHECK(each[3].lane(0) == near(mw::normal(mean, data.sd[3]).log_density(data.y[3])));
  CHECK(each[43].lane(0) == near(mw::bernoulli_logit(mean).log_density(data.yes[3])));

  model.evaluator.derive(at.data(), model.wanted, each.data());
  CHECK(each[6].lane(0) == 0.0625);

  SECTION("tempering weighs the likelihood alone") {
    const auto cold = model.gradient(at, 1);
    const auto hot = model.gradient(at, 0);
    CHECK(hot[0].lane(0) == 0);
    CHECK(hot[4].lane(0) == -0.25);
    CHECK(model.gradient(at, 0.5)[4].lane(0) == near(((cold[4] + hot[4]) / 2).lane(0)));
  }
  SECTION("the statements that read a block carry all of its change") {
    CHECK(target.statements_reading(std::array<std::size_t, 1>{1}).to_string() == "011000");
    const auto chosen = target.statements_reading(std::array<std::size_t, 2>{4, 12});
    CHECK(chosen.to_string() == "011100");
    const auto part = [&] {
      const auto some = model.evaluator(at.data(), model.wanted, model.log, chosen);
      return (some.prior + some.likelihood).lane(0);
    };
    const double left_out = model(at) - part();
    CHECK(left_out == near(mw::gamma(2, 3).log_density(0.25)));
    at[4] = 1.5;
    CHECK(model(at) - part() == near(left_out));
  }
  SECTION("a formula is a function of the state") {
    const auto function =
        mw::function_of(target.space().names().all, sum(mw::real("eta", 7)) * mw::real("tau"));
    decltype(function)::evaluator<one> evaluate(function);
    evaluate(at.data(), model.wanted, each.data());
    CHECK(each[0].lane(0) == 7 * 0.0625);
    CHECK_THROWS_WITH(mw::function_of(*target.observed(), mw::real("eta", 6)),
                      mentions("'eta' differs in size"));
    CHECK_THROWS_WITH(mw::function_of(*target.observed(), mw::real("zeta", 6)),
                      mentions("unknown name 'zeta'"));
  }
}

TEST_CASE("a prior is proper only if every parameter has one, without a circle") {
  const auto proper = [](const char* centre, double high) {
    return mw::model(mw::real("a").follows(mw::normal(mw::real("b"), 1)),
                     mw::real("b").follows(mw::normal(mw::real(centre), 1)),
                     mw::real("c").follows(mw::normal(0, 1)), mw::bounded("d", 0, high))
        .has_proper_prior();
  };
  CHECK(proper("c", 1));
  CHECK_FALSE(proper("c", mw::infinity));
  CHECK_FALSE(proper("a", 1));
  CHECK_FALSE(proper("flat", 1));
}

TEST_CASE("every function and operator equals its namesake on numbers") {
  const auto everything = [](const auto& p, const auto& q) {
    return sqrt(p) + cbrt(q) + abs(q) + fabs(p) + floor(q) + ceil(p) + trunc(3 * p) + round(q) + exp(q) +
           exp2(p) + expm1(q) + log(p) + log2(p) + log10(p) + log1p(p) + inv_logit(q) + logit(p) + sin(q) +
           cos(p) + tan(p) + asin(p) + acos(p / 2) + atan(q) + sinh(q) + cosh(p) + tanh(q) + asinh(q) +
           acosh(1 + p) + atanh(p) + erf(q) + erfc(p) + lgamma(p) + tgamma(p) + square(q) + log1p_exp(q) +
           atan2(p, q) + hypot(p, q) + max(p, q) + (2 * min(p, q)) + log_sum_exp(p, q) + pow(q, 3) +
           pow(p, 0.3) + pow(p, q) + pow(2.0, q) - (q / p) + (+p) + (-q) + select((p > q) | (q == 9), p, 2) +
           select((p <= q) & !(q != 0.7), 1, q) + select(p < 0.5, q, p) + select(p >= 0.4, 3 * q, p);
  };
  const auto p = mw::bounded("p", 0, 1);
  const auto q = mw::real("q");
  const auto target = mw::energy(everything(p, q));
  probe formula{target};
  for (const double at : {-1.3, 0.7})
    CHECK(formula({0.45, at}) == near(-everything(one(0.45), one(at)).lane(0)));
  check_slopes(random_view<one>(target));
}

TEST_CASE("sums nest, and vectors are cut and indexed") {
  const auto x = mw::real("x", 40);
  const auto s = mw::positive("s");
  const Eigen::VectorXd w = noise(40, 1, 7);
  const auto steps = segment(x, 1, 39) - segment(s * x, 0, 39);
  const auto target =
      mw::energy(sum(square(steps)) / s - log(sum(exp(x - dot(x, mw::data(w))))) + (x * x)[2]);
  const auto lambda = mw::density(
      [&](const auto& v, auto scale) {
        decltype(scale) squares = 0;
        decltype(scale) exps = 0;
        for (int i = 0; i < 39; ++i) squares += square(v[i + 1] - (scale * v[i]));
        for (int i = 0; i < 40; ++i) exps += exp(v[i] - v.dot(w));
        return log(exps) - (squares / scale) - (v[2] * v[2]);
      },
      x, s);
  check_densities(random_view<one>(target), random_view<one>(lambda));
  check_slopes(random_view<one>(target));
}

TEST_CASE("truncation, mixtures, joint distributions and lambdas are terms like any other") {
  const Eigen::VectorXd y = noise(5, 1, 8);
  const auto huber = [](auto gap) {
    if (abs(gap) < 0.5) return gap * gap;
    return abs(gap) - 0.25;
  };
  const auto range = [](const auto& v, const auto& by, const auto& scale) {
    return scale * square(v[0] - (by[1] * v[2]));
  };
  const auto mu = mw::real("mu");
  const auto s = mw::positive("s");
  const auto w = mw::simplex("w", 3);
  const std::array shapes{1.5, 2., 3.};
  const auto target =
      mw::model(mu, s, w.follows(mw::dirichlet(shapes)),
                mw::data(y[0]).follows(mw::truncated(mw::normal(mu, s), -1, 2)),
                mw::data(y).follows(mw::mixture(s, mw::normal(mu, 1), 2, mw::student_t(3, 0, s))),
                mw::log_likelihood(-mw::each(huber, mw::data(y) - mu)),
                mw::log_prior(mw::call(range, w, mw::data(y), -s)));
  const auto lambda = mw::density(
      [&](auto m, auto scale, const auto& shares) {
        auto lp = mw::dirichlet(shapes).log_density(shares) + range(shares, y, -scale) +
                  mw::truncated(mw::normal(m, scale), -1, 2).log_density(y[0]) +
                  mw::mixture(scale, mw::normal(m, 1), 2, mw::student_t(3, 0, scale)).log_density(y);
        for (const double each : y) lp -= huber(each - m);
        return lp;
      },
      mu, s, w);
  check_densities(random_view<one>(target), random_view<one>(lambda));
  check_slopes(random_view<one>(target));
}

TEST_CASE("the side of a select that is not taken reaches neither value nor gradient") {
  const auto x = mw::real("x");
  probe formula{mw::energy(select(x > 0, sqrt(x), 3 * x))};
  CHECK(formula({-1}) == 3);
  CHECK(formula.gradient({-1})[0].lane(0) == -3);
}

TEST_CASE("a parameter that makes a distribution invalid is a rejection, and a raw NaN is a fault") {
  const auto sd = mw::real("sd", 2);
  probe formula{mw::model(mw::data({1, 2}).follows(mw::normal(0, sd)),
                          mw::data(1).follows(mw::normal(0, at(sd, 0) - 1)),
                          mw::log_likelihood(sqrt(9 - at(sd, 0))))};
  CHECK(std::isfinite(formula({2, 2})));
  CHECK(formula({2, -1}) == -mw::infinity);
  CHECK(formula({1, 2}) == -mw::infinity);
  CHECK(std::isnan(formula({10, 2})));
  CHECK(formula.gradient({2, 0}, 0)[1].lane(0) == 0);
}

TEST_CASE("the savings in sums keep their digits") {
  const auto a = mw::real("a");
  SECTION("least squares far from the origin, with equal columns") {
    const Eigen::VectorXd y = noise(1000, 1, 9).array() + 1e9;
    probe formula{mw::energy(square(mw::data(y) - a - a))};
    CHECK(-formula({5e8}) == near((y.array() - 1e9).square().sum(), 1e-6));
  }
  SECTION("least squares whose data are too small to square") {
    const Eigen::VectorXd x = noise(1000, 1, 9);
    probe formula{mw::energy(square(mw::data(1e-170 * x) * a - mw::data(2 * x)))};
    CHECK(-formula({1e170}) == near(x.squaredNorm()));
  }
  SECTION("products of factors next to 1, and rows far out") {
    probe formula{mw::energy(log1p_exp(a * mw::data(std::vector(1000, 1.0))))};
    CHECK(-formula({-60}) == Approx(1000 * std::exp(-60)).epsilon(1e-12));
    CHECK(-formula({0}) == near(1000 * std::numbers::ln2));
    CHECK(-formula({1e5}) == 1e8);
    CHECK(formula({-mw::infinity}) == 0);
    CHECK(std::isnan(formula({mw::not_a_number})));
  }
}

TEST_CASE("bad input is refused when the model is built, by statement and element") {
  using values = std::vector<double>;
  const auto mu = mw::real("mu", 2);
  const auto normal = [&](const values& y, const values& index, const values& sd, double prior_sd = 1) {
    return mw::model(mu.follows(mw::normal(0, prior_sd)),
                     mw::data(y).follows(mw::normal(at(mu, mw::data(index)), mw::data(sd))));
  };
  const auto second = mentions("statement 2 (data follows normal)");
  CHECK_NOTHROW(normal({1, 2}, {0, 1}, {1, 1}));
  CHECK_THROWS_WITH(normal({1, 2}, {0, 1}, {1, 1, 1}),
                    second && mentions("mean has 2 elements, but sd has 3"));
  CHECK_THROWS_WITH(normal({1, mw::not_a_number}, {0, 1}, {1, 1}),
                    second && mentions("in the variable: element 2 of the data is NaN"));
  CHECK_THROWS_WITH(normal({1, mw::infinity}, {0, 1}, {1, 1}),
                    second && mentions("element 2 of the variable is inf"));
  CHECK_THROWS_WITH(normal({1, 2}, {0, 2}, {1, 1}),
                    second && mentions("element 2 of an index is 2, but must be a whole number from 0 to 1"));
  CHECK_THROWS_WITH(normal({1, 2}, {-1, 0}, {1, 1}), mentions("element 1 of an index is -1"));
  CHECK_THROWS_WITH(normal({1, 2}, {0.5, 0}, {1, 1}), mentions("element 1 of an index is 0.5"));
  CHECK_THROWS_WITH(normal({1, 2}, {0, 1}, {1, 0}),
                    second && mentions("element 2 of sd is 0, but must be positive"));
  CHECK_THROWS_WITH(normal({1, 2}, {0, 1}, {1, 1}, -1),
                    mentions("statement 1 (mu follows normal): sd is -1"));

  const auto counts = [&](const values& y, const Eigen::MatrixXd& x) {
    return mw::model(mw::data(y).follows(mw::binomial_logit(5, mw::data(x) * mu + mu)));
  };
  Eigen::MatrixXd x = noise(2, 2, 1);
  CHECK_THROWS_WITH(counts({1, 2.5}, x),
                    mentions("element 2 of the variable is 2.5, but must be a whole number"));
  CHECK_THROWS_WITH(counts({6, 2}, x), mentions("element 1 of the variable is 6") && mentions("at most"));
  CHECK_THROWS_WITH(counts({1, 2}, noise(2, 3, 1)), mentions("3 columns multiplies a vector of 2"));
  CHECK_THROWS_WITH(counts({1, 2, 3}, noise(3, 2, 1)), mentions("a vector of 3 elements meets one of 2"));
  x(1, 0) = mw::not_a_number;
  CHECK_THROWS_WITH(counts({1, 2}, x),
                    mentions("statement 1") && mentions("element [2,1] of the data is NaN"));

  const auto twice = mentions("statement 2 (mu): two different parameters are named 'mu'");
  CHECK_THROWS_WITH(mw::model(mu, mw::real("mu", 3)), twice);
  CHECK_THROWS_WITH(mw::model(mu, mu.hidden()), twice);
  CHECK_THROWS_WITH(mw::model(mu, mw::positive("mu", 2)), twice);
  CHECK_THROWS_WITH(mw::model(mw::bounded("mu", 0, 1), mw::bounded("mu", 0, 1 + 1e-9)), twice);
  CHECK_THROWS_WITH(mw::model(mw::derived("mu", mu)), mentions("'mu' is used twice"));
  CHECK_THROWS_WITH(mw::model(mw::derived("nu", 3, mu)), mentions("declared with 3 elements, but has 2"));
  CHECK_THROWS_WITH(mw::energy(segment(mu, 1, 2)),
                    mentions("(energy): a segment of 2 elements from index 1"));
  CHECK_THROWS_WITH(mw::model(mw::data({0, 2}).follows(mw::categorical_logit(mu))),
                    mentions("element 2 of the variable is 2, but must be below 2"));
  CHECK_THROWS_WITH(
      mw::model(mu.follows(mw::dirichlet(values{1, 2, 3}))),
      mentions("statement 1 (mu follows dirichlet)") && mentions("2 elements, but shapes has 3"));
}

TEST_CASE("the constants of a joint distribution are checked when the model is built") {
  using values = std::vector<double>;
  const auto v = mw::real("v", 2);
  const Eigen::MatrixXd good = Eigen::MatrixXd::Identity(2, 2);
  const Eigen::MatrixXd singular = Eigen::MatrixXd::Ones(2, 2);
  const auto student = [&](double freedom, const values& location, const Eigen::MatrixXd& scale) {
    return mw::model(v.follows(mw::multi_student_t(freedom, location, scale)));
  };
  CHECK_NOTHROW(student(3, {0, 0}, good));
  CHECK_THROWS_WITH(student(0, {0, 0}, good), mentions("freedom is 0"));
  CHECK_THROWS_WITH(student(3, {0, mw::infinity}, good), mentions("element 2 of location is inf"));
  CHECK_THROWS_WITH(student(3, {0, 0}, singular),
                    mentions("(v follows multi_student_t): scale must be symmetric and positive definite"));
  CHECK_THROWS_WITH(mw::model(v.follows(mw::multi_normal_cholesky(0, mw::data(singular)))),
                    mentions("covariance must be a Cholesky factor"));
  const auto mixed = [&](const values& weights, const values& sd) {
    return mw::model(mw::data({1, 2, 3}).follows(mw::mixture(weights, mw::normal(v, sd))));
  };
  CHECK_THROWS_WITH(mixed({1, 1}, {1, -1}), mentions("element 2 of sd is -1"));
  CHECK_THROWS_WITH(mixed({0, 0}, {1, 1}), mentions("every weight is 0"));
  CHECK_THROWS_WITH(mw::model(mw::data({0.5, 0.6}).follows(mw::dirichlet(exp(v)))), mentions("sums to 1.1"));
  CHECK_THROWS_WITH(mw::model(v, mw::data(good).follows(mw::inv_wishart(1, good))),
                    mentions("freedom is 1, but must be above 1"));
  CHECK_THROWS_WITH(mw::model(v, mw::data(good).follows(mw::lkj_corr(0))), mentions("shape is 0"));
}

TEST_CASE("a model copies the views, arrays and indices that it is given") {
  using mw::data;
  const auto v = mw::real("v", 2);
  Eigen::VectorXd means = Eigen::VectorXd::Zero(3);
  std::vector<double> y{1, 2};
  const double sd[] = {1, 2};  // NOLINT(*-avoid-c-arrays)
  const auto target = mw::model(v.follows(mw::multi_normal(means.tail(2), Eigen::Matrix2d::Identity())),
                                data(y).follows(mw::normal(v[std::vector{1, 0}], sd)));
  means.setConstant(5);
  const auto same = mw::density(
      [&](auto& x) {
        // NOLINTNEXTLINE(*-avoid-c-arrays)
        return mw::normal(0, 1).log_density(x.tail(2)) + mw::normal(x.reverse(), sd).log_density(y);
      },
      v);
  check_densities(random_view<one>(target), random_view<one>(same));
}

TEST_CASE("a model built from temporaries is sampled, with its derived quantities") {
  const auto make = [] {
    const auto mu = mw::real("mu");
    return mw::model(mu.follows(mw::normal(0, 1)),
                     mw::data(std::vector{1., 2., 5.}).follows(mw::normal(mu, 1)),
                     mw::derived("twice", 2 * mu));
  };
  const auto target = make();
  const std::vector<std::vector<double>> in_their_place(8, std::vector(3, 1e9));
  const auto summary = mw::sampler{target, mw::random_walk{}}.run({.draws = 4000, .seed = 1}).summary();
  CHECK(summary["mu"].ess_bulk > 3000);
  CHECK(std::abs(summary["mu"].mean - 2) < 4.5 * summary["mu"].mcse_mean);
  CHECK(summary["mu"].sd == Approx(0.5).epsilon(0.05));
  CHECK(summary["twice"].mean == near(2 * summary["mu"].mean));
}

// At the dose of 0, the slope of pow by its base is infinite for hill < 1.
TEST_CASE("a dose-response formula with a dose of 0 is sampled without divergences") {
  const std::vector<double> doses{0, 0.25, 0.5, 1, 2, 4};
  const std::vector<double> responses{0.02, 0.19, 0.35, 0.49, 0.68, 0.79};
  const auto ec50 = mw::positive("ec50");
  const auto hill = mw::positive("hill");
  const auto curve = 1 - (1 / (1 + pow(mw::data(doses) / ec50, hill)));
  const auto target = mw::model(ec50.follows(mw::lognormal(0, 0.5)), hill.follows(mw::lognormal(0, 0.5)),
                                mw::data(responses).follows(mw::normal(curve, 0.1)));
  // By quadrature.
  constexpr double expected_mean = 0.9756;
  for (const std::vector<mw::start>& init : {std::vector<mw::start>{}, {{"hill", 1.5}}, {{"hill", 0.5}}}) {
    const auto fit = mw::sample(target, {.ess = 20'000, .seed = 1, .init = init});
    const auto estimate = fit.expectation("hill");
    CHECK(estimate.mcse < 0.003);
    CHECK(std::abs(estimate.value - expected_mean) < 4.5 * estimate.mcse);
    CHECK(fit.dynamics().divergences == 0);
    CHECK(fit.warnings().empty());
  }
}
