// The listings of the manual that no example holds, with checks of what the pages say of them.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <random>
#include <span>
#include <sstream>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

void check_near(const mw::chain_estimate& found, double truth) {
  CHECK(found.ess > 400);
  CHECK(std::abs(found.value - truth) < 4.5 * found.mcse);
}

/// Weighs the target itself, which takes far less to compile than a sampler.
void check_mean(const auto& target, const auto& proposal, const char* label, double truth) {
  const auto result = mw::importance_sample(target, proposal, {.seed = 1});
  CHECK(result[label].ess > 1000);
  CHECK(std::abs(result.mean(label) - truth) < 4.5 * result.mcse(label));
}

// The mass is gamma(5, 2), cut off where 2e-5 of it is left, and the offset is normal(1, 1).
double log_posterior(const double* x) { return 4 * std::log(x[0]) - 2 * x[0] - (x[1] - 1) * (x[1] - 1) / 2; }
constexpr double mean_mass = 2.49986;

auto legacy_target() {
  const auto target = mw::density(log_posterior, mw::parameters({{"mass", 0, 10}, {"offset"}}));
  return target;
}

struct largest {
  double x = -mw::infinity;
  void observe(std::span<const double> draw) { x = std::max(x, draw[0]); }
  void merge(const largest& other) { x = std::max(x, other.x); }  // only for merged()
};

struct uniform_walk {
  auto step(auto& view, auto& random) const {
    for (std::size_t i = 0; i < view.dimension(); ++i)
      view.proposal()[i] = view.position()[i] + 4 * (random.uniform() - 0.5);
    return mw::metropolis(view, random);  // a third argument is the log Hastings term
  }
};

struct polymer {
  std::vector<double> angles;
  int contacts = 0;
  void serialize(mw::archive& archive) { archive(angles, contacts); }
};

template <mw::derivative_number X>
X softsign(const X& x) {
  const auto inverse = 1 / (1 + mw::abs(x.value));
  return chain(x.value * inverse, mw::by(x, inverse * inverse));
}

}  // namespace

TEST_CASE("the hand-written loop and its replacement have one answer") {
  std::mt19937_64 engine(1);
  std::normal_distribution<double> step(0, 1.5);
  std::uniform_real_distribution<double> uniform;
  std::array x{2.0, 0.0};
  double current = log_posterior(x.data());
  std::vector<double> masses;
  for (int i = 0; i < 100'000; ++i) {
    const std::array y{x[0] + step(engine), x[1] + step(engine)};
    const double proposed = y[0] > 0 && y[0] < 10 ? log_posterior(y.data()) : -mw::infinity;
    if (std::log(uniform(engine)) < proposed - current) {
      x = y;
      current = proposed;
    }
    masses.push_back(x[0]);
  }
  const Eigen::Map<const Eigen::VectorXd> draws(masses.data(), std::ssize(masses));
  const mw::statistics row = mw::summarize(draws);
  CHECK(row.ess_bulk > 1000);
  CHECK(std::abs(row.mean - mean_mass) < 4.5 * row.mcse_mean);

  const auto target = legacy_target();
  const mw::sampler sampler{target, mw::random_walk{{.scale = 1.5, .adapt = false}}};
  const auto fit =
      sampler.run({.chains = 1, .warmup = 0, .draws = 100'000, .seed = 1, .init = {{"mass", 2}}});
  check_near(fit.expectation("mass"), mean_mass);
}

TEST_CASE("the listings on options, starts and live chains") {
  const auto target = legacy_target();
  const mw::sampler sampler{target, mw::random_walk{}};
  const auto fit = sampler.run({.chains = 8, .draws = 10'000, .seed = 1});
  check_near(fit.expectation("offset"), 1);
  CHECK((std::ostringstream() << fit).str() == (std::ostringstream() << fit.summary()).str());

  const mw::options options{.chains = 2, .init = {{"offset", 0}, {"mass", mw::per_chain({0.5, 7})}}};
  CHECK(sampler.prepare(options).state() == Eigen::MatrixXd{{0.5, 7}, {0, 0}});

  auto chains = sampler.start({.seed = 1});  // warmed up, with the tuning frozen
  chains.step(100);
  const Eigen::MatrixXd masses = chains.state("mass");  // a column per chain
  chains.set_state({{"offset", 3}});
  chains.draw(5000);
  const auto so_far = chains.result();
  CHECK(masses.cols() == 8);
  check_near(so_far.expectation("offset"), 1);

  const auto late = fit.over({.from = 5001});
  const mw::chain_estimate heavy = late.expectation([](double mass) { return mass > 4; }, "mass");
  const auto ratio = [](double mass, double offset) { return mass / offset; };
  const mw::chain_estimate ratio_of_means = late.jackknife(ratio, "mass", "offset");
  check_near(heavy, 0.09962);
  check_near(ratio_of_means, mean_mass);
}

TEST_CASE("a kernel and a diagnostic of one's own") {
  const auto target = legacy_target();
  const auto fit = mw::sampler{target, uniform_walk{}, mw::ess{}, largest{}}.run({.seed = 1});
  const double of_all_chains = fit.get<largest>().merged().x;
  const double of_the_first = fit.get<largest>()[0].x;
  check_near(fit.expectation("mass"), mean_mass);
  CHECK((4 < of_the_first && of_the_first <= of_all_chains && of_all_chains < 10));
}

TEST_CASE("a state of one's own") {
  using deck = std::array<int, 52>;
  deck sorted;
  std::iota(sorted.begin(), sorted.end(), 0);
  const auto in_place = [](const deck& cards) {
    int count = 0;
    for (int i = 0; i < 52; ++i) count += cards[i] == i ? 1 : 0;
    return count;
  };
  const auto swap_two = [](deck& cards, mw::attempt& attempt) {
    const int i = attempt.site(52);
    const int j = attempt.site(52);
    const auto at = [&](int card, int place) { return cards[card] == place ? 1 : 0; };
    if (attempt.accepts(at(i, j) + at(j, i) - at(i, i) - at(j, j))) std::swap(cards[i], cards[j]);
  };
  const auto target = mw::custom_state(sorted, mw::total_energy(in_place), mw::inverse_temperature(0.5));
  const auto fit = mw::sampler{target, mw::moves(52, swap_two)}.run({.seed = 1});
  // The fixed points of a long permutation are Poisson(1), and the weight tilts that rate.
  check_near(fit.expectation("energy"), std::exp(-0.5));
}

TEST_CASE("a type that lists its members is saved and loaded") {
  polymer before{{0.5, 1.5}, 3};
  mw::archive saving;
  saving(before);
  const auto bytes = std::move(saving).bytes();
  polymer after;
  mw::archive{bytes}(after);
  CHECK(std::tie(after.angles, after.contacts) == std::tie(before.angles, before.contacts));
}

TEST_CASE("the forms of a lambda target") {
  const auto log_prior = [](auto p) { return mw::beta(2, 2).log_density(p); };
  const auto log_likelihood = [](auto p) { return mw::binomial(20, p).log_density(14); };
  const auto odds = mw::derived("odds", [](auto p) { return p / (1 - p); });
  const auto target = mw::density(log_prior, log_likelihood, mw::bounded("p", 0, 1), odds);
  check_mean(target, mw::uniform(0, 1), "odds", 16. / 7);  // p is beta(16, 8)

  const auto solve = [](double rate) { return std::vector{std::exp(-rate), std::exp(-2 * rate)}; };
  const auto log_likelihood_of = [](const std::vector<double>& path) { return std::log(path[0]); };
  const auto log_density = [&](double rate) {
    const std::vector<double> path = solve(rate);
    return std::tuple{log_likelihood_of(path), path};
  };
  const auto with_path = mw::density(log_density, mw::positive("rate"), mw::derived("path", 2));
  check_mean(with_path, mw::exponential(0.5), "path[2]", 1. / 3);  // the rate is exponential(1)
}

TEST_CASE("gradients of one's own") {
  const auto value = [](double a, const Eigen::VectorXd& b) { return -a - a * b.squaredNorm(); };
  const auto slopes = [](double a, const Eigen::VectorXd& b) {
    return std::tuple{-1 - b.squaredNorm(), -2 * a * b};
  };
  const auto target = mw::density(mw::with_gradient(value, slopes), mw::positive("a"), mw::real("b", 3));
  mw::check_gradient(target);

  const auto both = mw::with_gradient([](double x) { return std::pair{-std::cosh(x), -std::sinh(x)}; });
  CHECK_NOTHROW(mw::check_gradient(mw::density(both, mw::real("x"))));

  const auto f = [](auto x, auto mean, auto sd) { return -mw::square((x - mean) / sd) / 2 - mw::log(sd); };
  const auto d = mw::partials<1, 2>(f, 0.3, 0.0, 2.0);  // d.value, d.partial<1>(), d.partial<2>()
  CHECK(d.partial<1>() == Approx(0.3 / 4));
  CHECK(d.partial<2>() == Approx(0.09 / 8 - 0.5));
  CHECK(mw::partials<0>([](auto x) { return softsign(x); }, -3.0).partial<0>() == Approx(1. / 16));
}

TEST_CASE("a distribution of one's own") {
  constexpr auto gumbel = mw::define_distribution(
      [](auto x, auto location, auto spread) {
        const auto z = (x - location) / spread;
        return -z - exp(-z) - log(spread);
      },
      [](auto& random, auto location, auto spread) { return location - spread * log(random.exponential()); });
  CHECK(gumbel(1, 2).log_density(1) == Approx(-1 - std::numbers::ln2));
  const auto result = mw::monte_carlo(gumbel(1, 2), [](auto x) { return x; }, {.seed = 1});
  CHECK(std::abs(result.mean() - (1 + 2 * std::numbers::egamma)) < 4.5 * result.mcse());
}

TEST_CASE("a noisy density") {
  // The noise has mean 1 on the density's own scale, so theta is exponential(1).
  const auto simulate = [](double theta, mw::generator& random) { return -theta + random.normal() - 0.5; };
  const auto log_estimate = [&](double theta, mw::generator& random) { return simulate(theta, random); };
  const auto target = mw::noisy_density(log_estimate, mw::positive("theta"));
  const auto fit = mw::sampler{target, mw::random_walk{}}.run({.seed = 1});
  check_near(fit.expectation("theta"), 1);
}

TEST_CASE("a Stan program as a formula, and one run's tuning in the next") {
  const auto model_of = [](const std::vector<double>& x, const std::vector<double>& y) {
    const auto alpha = mw::real("alpha");
    const auto beta = mw::real("beta");
    const auto sigma = mw::positive("sigma");
    const auto model = mw::model(sigma.follows(mw::exponential(1)),
                                 mw::data(y).follows(mw::normal(alpha + beta * mw::data(x), sigma)));
    return model;
  };
  const std::vector<double> x{-3, -2, -1, 0, 1, 2, 3};
  const auto model = model_of(x, {-2.1, -0.7, -0.4, 1.3, 1.8, 3.4, 3.7});
  const auto fit = mw::sampler{model, mw::nuts{{.target_acceptance = 0.9}}}.run({.draws = 1000, .seed = 1});
  check_near(fit.expectation("beta"), 27.8 / 28);  // least squares, since the priors are flat

  const auto similar_model = model_of(x, {-2.0, -0.9, -0.3, 1.4, 1.8, 3.3, 4.4});
  const auto next = mw::sampler{similar_model, mw::nuts{{.tuning = fit.tuning()}}}.run({.seed = 2});
  CHECK(mw::inverse_metric(next.tuning()) == mw::inverse_metric(fit.tuning()));
  check_near(next.expectation("alpha"), 1.1);
}
