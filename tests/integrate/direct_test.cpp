// Crude Monte Carlo, rejection and importance sampling: exact answers, error bars, and what goes wrong.
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/distribution.hpp>
#include <mixwell/formula.hpp>
#include <mixwell/integrate.hpp>
#include <mixwell/target.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

using function = std::function<double(double)>;

/// Within 4.5 standard errors, which must themselves be small.
void check_near(double found, double error, double exact, double largest_error) {
  CAPTURE(found, error, exact);
  CHECK(error < largest_error);
  CHECK(std::abs(found - exact) <= 4.5 * error);
}

void check_mean(const mw::direct_result& result, const char* label, double exact, double largest_error) {
  CAPTURE(result, label);
  check_near(result.mean(label), result.mcse(label), exact, largest_error);
  CHECK(result.warnings().empty());
}

std::string printed(const mw::direct_result& result) { return mw::detail::message(result); }

// One type for every function of doubles, to keep this file quick to compile.
auto target_of(function log_density) { return mw::density(std::move(log_density), mw::real("x")); }
double standard_normal(double x) { return mw::normal(0, 1).log_density(x); }

auto purines(bool jumpy, double a, double b) {
  return mw::density(
      [=](auto t) {
        const auto likelihood = a * log(t) + b * log(1 - t);
        if (!jumpy) return likelihood;
        return likelihood + log(t <= 0.3 ? 10. / 3 - 100 * t / 9 : (100 * t - 30) / 49);
      },
      mw::bounded("theta", 0, 1), mw::derived("low", [](auto t) { return t < 0.3; }));
}

}  // namespace

TEST_CASE("Both methods find the share of purines under either prior") {
  struct known {
    bool jumpy;
    double a, b, mean, sd, low;
  };
  const auto [jumpy, a, b, mean, sd, low] = GENERATE(
      known{false, 2, 5, 0.333333, 0.149071, 0.448226}, known{false, 20, 50, 0.291667, 0.053199, 0.575434},
      known{true, 2, 5, 0.245741, 0.172661, 0.756596}, known{true, 20, 50, 0.247963, 0.053172, 0.889373},
      known{true, 0, 0, 0.433333, 0.356682, 0.5});
  const double peak = a > 0 ? a * std::log(a / (a + b)) + b * std::log(b / (a + b)) : 0;
  const mw::direct_options options{.seed = 1, .histograms = {{"theta", {0, 1, 10}}}};
  const auto target = purines(jumpy, a, b);
  const auto rejection =
      mw::rejection_sample(target, mw::uniform(0, 1), peak + (jumpy ? std::log(10. / 3) : 0), options);
  for (const auto& result : {rejection, mw::importance_sample(target, mw::uniform(0, 1), options)}) {
    check_mean(result, "theta", mean, 0.002);
    check_mean(result, "low", low, 0.005);
    CHECK(result["theta"].sd == Approx(sd).epsilon(0.02));
    const mw::histogram_bins bins = result.histogram("theta");
    CHECK(bins.total() == Approx(100'000));
    CHECK((bins.weight(0) + bins.weight(1) + bins.weight(2)) / 100'000 == Approx(result.mean("low")));
    const auto [value, error] = result.log_normalizing_constant();
    if (!jumpy)
      check_near(value, error, std::lgamma(a + 1) + std::lgamma(b + 1) - std::lgamma(a + b + 2), 0.01);
    if (a == 0) check_near(value, error, 0, 0.01);
  }
  if (a == 0) CHECK(rejection.acceptance_rate() == Approx(0.3).margin(0.004));
}

TEST_CASE("The Cauchy tail has its exact standard errors, in lanes and one draw at a time") {
  constexpr double exact = 0.1475836177;
  const auto beyond_two = [](auto x) { return x > 2; };
  const auto tail =
      mw::define_distribution([](auto x) { return mw::select(x > 2, log(2 / (x * x)), -mw::infinity); },
                              [](auto& random) { return 2 / random.uniform(); })();
  const auto crude = mw::monte_carlo(mw::cauchy(0, 1), beyond_two, {.seed = 1});
  const auto weighted = mw::importance_sample(mw::cauchy(0, 1), tail, beyond_two, {.seed = 1});
  check_mean(crude, "", exact, 1);
  check_mean(weighted, "value", exact, 1);
  CHECK(crude.mcse() == Approx(std::sqrt(exact * (1 - exact) / 1e5)).epsilon(0.02));
  CHECK(weighted.mcse() == Approx(std::sqrt(9.5525e-5 / 1e5)).epsilon(0.02));
  CHECK(mw::monte_carlo(mw::cauchy(0, 1), function(beyond_two), {.seed = 1}).mean() == crude.mean());

  const auto wider =
      mw::importance_sample(mw::cauchy(0, 1), tail, function([](double x) { return x > 1; }), {.seed = 1});
  CHECK_THAT(printed(wider), mentions("never draws x = 1."));
}

TEST_CASE("An event of probability 1e-198 is found by moving the proposal there") {
  const auto result = mw::importance_sample(mw::normal(0, 1), mw::normal(30, 1),
                                            function([](double x) { return x > 30; }), {.seed = 1});
  const double exact = std::erfc(30 / std::numbers::sqrt2) / 2;
  check_mean(result, "", exact, exact / 40);
}

TEST_CASE("An emission process has twice the mean temperature as its mean energy") {
  const auto species = mw::categorical(std::array{0.3, 0.25, 0.2, 0.1, 0.1, 0.05});
  double slack = 0;
  const auto emit = [&](auto& random) {
    const auto t = 1 + species.draw(random);
    const auto spectrum = [&](auto energy) { return log(energy) - energy / t; };
    const auto energy =
        mw::rejection_draw(spectrum, mw::exponential(0.5 / t), log(4 * t * t) - 1 + slack, random);
    return std::tuple{energy, energy < t};
  };
  const auto both = [&](int which) {
    return which == 0 ? mw::monte_carlo(emit, {.draws = 20'000, .seed = 1})
                      : mw::monte_carlo(mw::scalar(emit), {.draws = 20'000, .seed = 1});
  };
  const int which = GENERATE(0, 1);
  check_mean(both(which), "value[1]", 2 * 2.6, 0.05);
  check_mean(both(which), "value[2]", 1 - 2 / std::numbers::e, 0.004);
  slack = -0.01;
  CHECK_THROWS_WITH(both(which), mentions("envelope is too low: at x = "));
}

TEST_CASE("Streamed estimates equal those worked out from the kept draws") {
  const auto weights =
      GENERATE(mw::weighting::plain, mw::weighting::self_normalized, mw::weighting::smoothed);
  const std::int64_t draws = GENERATE(25, 1001, 50'000);
  const auto result = mw::importance_sample(target_of(standard_normal), mw::normal(0.5, 0.8),
                                            {.draws = draws, .seed = 2, .keep = true, .weights = weights});
  const Eigen::ArrayXd x = result.draws();
  Eigen::ArrayXd log_weights =
      x.unaryExpr([](double at) { return standard_normal(at) - mw::normal(0.5, 0.8).log_density(at); });
  CHECK(result.pareto_k().k == Approx(mw::pareto_k(log_weights).k));
  if (weights == mw::weighting::smoothed) mw::pareto_smooth(log_weights);
  CHECK((result.log_weights().array() - log_weights).abs().maxCoeff() < 1e-9);

  const Eigen::ArrayXd w = log_weights.exp();
  const auto n = static_cast<double>(draws);
  const double ess = w.sum() * w.sum() / w.square().sum();
  const bool plain = weights == mw::weighting::plain;
  const double mean = (w * x).sum() / (plain ? n : w.sum());
  const double error = plain ? std::sqrt((w * x - mean).square().sum() / n / (n - 1))
                             : std::sqrt((w * (x - mean)).square().sum() * ess / (ess - 1)) / w.sum();
  CHECK(result.mean() == Approx(mean).epsilon(1e-9));
  CHECK(result.mcse() == Approx(error).epsilon(1e-9));
  CHECK(result.weight_ess() == Approx(ess).epsilon(1e-9));
  CHECK(result.log_normalizing_constant().value == Approx(std::log(w.mean())).epsilon(1e-9));
}

TEST_CASE("Intervals cover the truth as often as they claim") {
  constexpr int seeds = 1000;
  const auto target = target_of(standard_normal);
  std::array<int, 5> covered{};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const mw::direct_options options{.draws = 1000, .seed = seed};
    const auto weighted = mw::importance_sample(target, mw::normal(0.5, 1.5), options);
    const auto accepted = mw::rejection_sample(target, mw::normal(0, 2), std::log(2), options);
    const auto crude =
        mw::monte_carlo(mw::normal(0, 1), function([](double x) { return std::sin(x); }), options);
    const std::array scores{
        weighted.mean() / weighted.mcse(), accepted.mean() / accepted.mcse(), crude.mean() / crude.mcse(),
        weighted.log_normalizing_constant().value / weighted.log_normalizing_constant().mcse,
        accepted.log_normalizing_constant().value / accepted.log_normalizing_constant().mcse};
    for (std::size_t i = 0; i < scores.size(); ++i) covered[i] += std::abs(scores[i]) < 1.96 ? 1 : 0;
  }
  for (const int count : covered) CHECK(std::abs(count - 0.95 * seeds) < 4.5 * std::sqrt(0.0475 * seeds));
}

TEST_CASE("A seed gives the same bits on any number of threads") {
  const auto run = [](std::optional<std::uint64_t> seed, int threads) {
    return mw::importance_sample(purines(true, 2, 5), mw::uniform(0, 1),
                                 {.draws = 200'001, .seed = seed, .threads = threads, .keep = true});
  };
  const auto first = run({}, 1);
  const auto again = run(first.seed(), 5);
  CHECK(first.mean("theta") == again.mean("theta"));
  CHECK(first.mcse("low") == again.mcse("low"));
  CHECK(first.log_weights() == again.log_weights());
  CHECK(first.mean("theta") != run(first.seed() + 1, 1).mean("theta"));
}

TEST_CASE("Offsets and scales of values and of densities cost no digits") {
  const auto crude = [](double offset, double scale) {
    return mw::monte_carlo(mw::normal(0, 1), function([=](double x) { return offset + scale * x; }),
                           {.seed = 1});
  };
  const auto [offset, scale] = GENERATE(std::pair{1e9, 1.0}, std::pair{0.0, 1e-200}, std::pair{0.0, 1e200});
  CHECK(crude(offset, scale).mcse() / scale == Approx(crude(0, 1).mcse()));
  CHECK(crude(offset, scale).warnings().empty());

  const auto far = mw::importance_sample(target_of([](double x) { return standard_normal(x - 1e9) - 1e5; }),
                                         mw::normal(1e9, 20), {.seed = 1});
  check_mean(far, "x", 1e9, 0.02);
  check_near(far.log_normalizing_constant().value, far.log_normalizing_constant().mcse, -1e5, 0.02);
}

TEST_CASE("A function of doubles is called once for each draw, and only inside the declared range") {
  int calls = 0;
  const auto counted = function([&](double x) { return ++calls, x; });
  (void)mw::monte_carlo(mw::normal(0, 1), counted, {.draws = 1001});
  CHECK(calls == 1001);
  const auto half =
      mw::density(function([](double x) { return x > 0 ? -x * x / 2 : throw std::logic_error("outside"); }),
                  mw::positive("x"));
  check_mean(mw::importance_sample(half, mw::normal(0, 2), {.seed = 1}), "x", std::sqrt(2 / std::numbers::pi),
             0.005);
  const auto failing = function([](double x) { return x < 3.5 ? x : throw std::runtime_error("mine"); });
  CHECK_THROWS_WITH(mw::monte_carlo(mw::normal(0, 1), failing, {.seed = 1, .threads = 2}), "mine");
}

TEST_CASE("Several parameters take a tuple of proposals, and resampling gives the target") {
  const auto target = mw::density(
      [](double rate, const Eigen::VectorXd& x) {
        return std::log(rate) - rate - (x.array() - 1).square().sum() / 2;
      },
      mw::positive("rate").hidden(), mw::real("x", 2));
  const auto proposal = std::tuple{mw::exponential(0.5), mw::normal(Eigen::Vector2d{0, 1}, 2)};
  const auto result = mw::importance_sample(target, proposal, {.seed = 1, .keep = true});
  check_mean(result, "x[1]", 1, 0.006);
  const auto [value, error] = result.log_normalizing_constant();
  check_near(value, error, std::log(2 * std::numbers::pi), 0.006);
  const Eigen::MatrixXd rows = result.resample(10'000);
  REQUIRE(rows.cols() == 2);
  check_near(rows.col(0).mean(), 0.012, 1, 1);
  check_near((rows.col(0).array() - 1).square().mean(), 0.017, 1, 1);
  CHECK_THROWS_WITH(result.mean(), mentions("name one"));
  CHECK_THROWS_WITH(mw::importance_sample(target, std::get<1>(proposal)),
                    mentions("draws 2 numbers where 3"));
}

TEST_CASE("A model takes a tuple of proposals, in the order of its parameters") {
  const auto share = mw::bounded("share", 0, 1);
  const auto counts = mw::integer("counts", 0, 4, 2);
  const auto model = mw::model(share.follows(mw::beta(2, 3)), counts.follows(mw::binomial(4, share)));
  const auto found =
      mw::importance_sample(model, std::tuple{mw::uniform(0, 1), mw::binomial(4, 0.5)}, {.seed = 1});
  CHECK(found.mcse("counts[2]") < 0.02);
  CHECK(std::abs(found.mean("counts[2]") - 1.6) < 5 * found.mcse("counts[2]"));
  CHECK_THROWS_WITH(mw::importance_sample(model, std::tuple{mw::uniform(0, 1)}), mentions("2 parameters"));
}

TEST_CASE("Systematic resampling rounds each expected count up or down") {
  mw::generator random(GENERATE(1, 2, 3));
  const std::vector log_weights{-mw::infinity, std::log(0.25) - 900, -mw::infinity, std::log(0.75) - 900};
  const auto chosen = mw::resample(log_weights, 8, random);
  CHECK(chosen == std::vector<std::ptrdiff_t>{1, 1, 3, 3, 3, 3, 3, 3});
  CHECK_THROWS_WITH(mw::resample(std::vector(3, -mw::infinity), 8, random), mentions("above zero"));
  CHECK_THROWS_WITH(mw::resample(log_weights, 0, random), mentions("at least 1"));
}

TEST_CASE("An envelope that is too low or misses the target is an error") {
  const auto target = target_of(standard_normal);
  CHECK_THROWS_WITH(mw::rejection_sample(purines(true, 0, 0), mw::uniform(0, 1), std::log(3.3), {.seed = 1}),
                    mentions("too low: at theta = 0.00") && mentions("log_bound is 1.19"));
  CHECK_THROWS_WITH(mw::rejection_sample(target, mw::normal(0, 0.8), 1, {.seed = 1}), mentions("too low"));
  CHECK_THROWS_WITH(mw::rejection_sample(purines(false, 2, 5), mw::uniform(0, 0.5), 0, {.seed = 1}),
                    mentions("never draws theta = 0.5"));
  CHECK_THROWS_WITH(mw::rejection_sample(target, mw::normal(0, 2), mw::infinity), mentions("must be finite"));
  CHECK(mw::rejection_sample(target, mw::normal(0, 1), 0, {.draws = 1000}).acceptance_rate() == 1);
}

TEST_CASE("Rejection sampling that accepts nothing ends") {
  CHECK_THROWS_WITH(mw::rejection_sample(purines(false, 0, 0), mw::uniform(20, 21), 0, {.seed = 1}),
                    mentions("in a row"));
}

TEST_CASE("Doubtful results carry a warning that names the cause") {
  const auto weighted = [](function log_density, double mean, double sd, mw::weighting weights = {}) {
    return mw::importance_sample(target_of(std::move(log_density)), mw::normal(mean, sd),
                                 {.seed = 1, .weights = weights});
  };
  CHECK_THAT(printed(weighted(standard_normal, 0, 0.2)), mentions("Warning: Pareto k is"));
  CHECK_THAT(printed(weighted(standard_normal, 0, 5000)), mentions("worth only"));
  CHECK_THAT(printed(weighted([](double x) { return -x * x / 2; }, 0, 2, mw::weighting::plain)),
             mentions("integrates to 1, but this one gives 2."));
  CHECK_THAT(printed(weighted([](double x) { return x > 2 ? mw::not_a_number : -x * x; }, 0, 2)),
             mentions("NaN or +inf at"));
  const auto nothing = weighted([](double) { return -mw::infinity; }, 0, 1);
  CHECK_THAT(printed(nothing), mentions("Every weight is zero"));
  CHECK(std::isnan(nothing.mean()));
  CHECK(std::isnan(nothing.log_normalizing_constant().value));
  CHECK_THAT(printed(mw::importance_sample(purines(false, 2, 5), mw::uniform(0, 0.5), {.seed = 1})),
             mentions("never draws"));

  const auto crude = [](function f) {
    return printed(mw::monte_carlo(mw::cauchy(0, 1), std::move(f), {.seed = 1}));
  };
  CHECK_THAT(crude([](double x) { return x; }), mentions("handful of draws"));
  CHECK_THAT(crude([](double x) { return x > 5000; }), mentions("handful of draws"));
  CHECK_THAT(crude([](double x) { return x > 1e12; }), mentions("same value in every draw"));
  CHECK_THAT(crude([](double x) { return std::log(x + 1000); }), mentions("NaN or infinite"));
}

TEST_CASE("Bad settings of the direct methods are refused by name") {
  const auto target = target_of(standard_normal);
  const auto run = [&](const mw::direct_options& options) {
    return mw::importance_sample(target, mw::normal(0, 2), options);
  };
  CHECK_THROWS_WITH(run({.draws = 1}), mentions("draws must be at least 2"));
  CHECK_THROWS_WITH(run({.threads = 0}), mentions("threads"));
  CHECK_THROWS_WITH(run({.draws = 1'000'000'000'000'000, .keep = true}), mentions("memory"));
  CHECK_THROWS_WITH(run({.histograms = {{"y", {0, 1}}}}), mentions("unknown name 'y'"));
  CHECK_THAT(printed(run({.draws = 2})), mentions("too few weights"));
  CHECK_THROWS_WITH(run({.draws = 50}).draws(), mentions(".keep = true"));
  CHECK_THROWS_WITH(run({.draws = 50}).histogram(), mentions(".histograms"));
  CHECK_THROWS_WITH(mw::importance_sample(target, mw::normal(0, -1)), mentions("parameters valid"));
  CHECK_THROWS_WITH(mw::monte_carlo(mw::normal(0, -1), function(standard_normal)),
                    mentions("parameters valid"));
}
