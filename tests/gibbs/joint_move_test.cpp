// Discrete parameters that cannot move given the real ones, under `gibbs{}`, against exact probabilities.
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/resume.hpp"

namespace mw = mixwell;

namespace {

using number = mw::lanes<mw::narrow_width>;
using log_density_function = std::function<number(const number* z, const number* beta, const number& tau)>;

/// Every case has this one type of target, on one width of lanes, so that the sampler is compiled once. `tau`
/// has a lognormal(0, 0.3) prior.
auto make_target(log_density_function log_density, int discrete_count, int real_count, double highest = 1) {
  const auto adapter = [log_density = std::move(log_density)](const auto& z, const auto& beta, auto tau) {
    if constexpr (std::same_as<decltype(tau), number>) {
      return log_density(z.data(), beta.data(), tau) + mw::lognormal(0, 0.3).log_density(tau);
    } else {
      return tau;  // only the concepts instantiate this
    }
  };
  return mw::density(adapter, mw::integer("z", 0, highest, discrete_count), mw::real("beta", real_count),
                     mw::positive("tau"));
}

using target_type = decltype(make_target({}, 1, 1));

auto make_sampler(const target_type& target) {
  return mw::sampler{target, mw::detail::narrow<mw::gibbs<>>{}};
}

number log_normal(const number& x, const number& mean, const number& sd) {
  return (-0.5 * mw::square((x - mean) / sd)) - mw::log(sd);
}
double compute_normal_density(double x, double sd) { return std::exp(-0.5 * mw::square(x / sd)) / sd; }

/// The slab, where `z` is 1, has sd 1.
number select_sd(const number& z, double spike_sd) { return mw::select(z > 0, number(1), number(spike_sd)); }

/// With a normal(0, 1) slab, even prior odds, and an estimate whose sd is 0.1.
double compute_inclusion_probability(double estimate) {
  return 1 /
         (1 + (compute_normal_density(estimate, 0.1) / compute_normal_density(estimate, std::hypot(1, 0.1))));
}

target_type make_spike_and_slab(double spike_sd, double unit = 1, double shift = 0) {
  const auto log_density = [=](const number* z, const number* beta, const number& /*tau*/) {
    const number standard = (beta[0] - shift) / unit;
    return log_normal(standard, 0, select_sd(z[0], spike_sd)) + log_normal(0, standard, 0.1);
  };
  return make_target(log_density, 1, 1);
}

/// Default runs on `seed_count` seeds: none may warn, and their pooled mean must be within 5 standard errors.
void check_means(const target_type& target, const std::vector<std::pair<std::string, double>>& expected,
                 int seed_count = 2) {
  Eigen::ArrayXd errors = Eigen::ArrayXd::Zero(std::ssize(expected));
  Eigen::ArrayXd variances = errors;
  for (int seed = 1; seed <= seed_count; ++seed) {
    const auto fit = make_sampler(target).run({.seed = seed, .threads = 1});
    CAPTURE(seed, fit.warnings());
    CHECK(fit.warnings().empty());
    for (Eigen::Index i = 0; i < errors.size(); ++i) {
      const mw::chain_estimate estimate = fit.expectation(expected[i].first);
      errors[i] += estimate.value - expected[i].second;
      variances[i] += mw::square(estimate.mcse);
    }
  }
  for (Eigen::Index i = 0; i < errors.size(); ++i) {
    CAPTURE(expected[i].first, expected[i].second, errors[i] / seed_count);
    CHECK(std::abs(errors[i]) <= 5 * std::sqrt(variances[i]));
  }
}

/// `beta` is normal with sd `unit` about `shift + 12 * unit * z`, and `z` is uniform.
target_type make_separated_normals(double unit, double shift, double highest = 1) {
  const auto log_density = [=](const number* z, const number* beta, const number& /*tau*/) {
    return log_normal(beta[0], shift + (12 * unit * z[0]), unit);
  };
  return make_target(log_density, 1, 1, highest);
}

}  // namespace

TEST_CASE("the inclusion probability of a spike and slab is right on every seed") {
  CHECK(compute_inclusion_probability(0) == Approx(0.090).margin(0.001));
  check_means(make_spike_and_slab(1e-6), {{"z[1]", compute_inclusion_probability(0)}}, 30);
}

TEST_CASE("an indicator that shifts a normal by 12 sd has even odds on every seed") {
  check_means(make_separated_normals(1, 0), {{"z[1]", 0.5}, {"beta[1]", 6}}, 30);
}

TEST_CASE("joint moves do not depend on units, offsets or the width of the spike") {
  const auto [unit, shift] =
      GENERATE(table<double, double>({{1e-6, 0}, {1e9, 0}, {1, 2000}, {1e3, -1e7}, {1e-4, 1}}));
  CAPTURE(unit, shift);
  check_means(make_spike_and_slab(1e-6, unit, shift), {{"z[1]", compute_inclusion_probability(0)}});
  check_means(make_separated_normals(unit, shift), {{"z[1]", 0.5}});
  if (shift == 0) check_means(make_spike_and_slab(1e-12, unit), {{"z[1]", compute_inclusion_probability(0)}});
}

TEST_CASE("a vector of indicators in a regression with correlated estimates and an intercept") {
  // The estimates are multivariate normal about beta, whose last element has no indicator.
  constexpr int size = 5;
  const Eigen::VectorXd estimates{{0, 0.2, 0.3, -0.35, 1}};
  // The inverse and the log determinant of `diagonal + 0.005`, by the Sherman-Morrison formula.
  const auto compute_log_likelihood = [](const auto& residual, const auto& diagonal) {
    using type = std::remove_cvref_t<decltype(residual(0))>;
    type squares = 0;
    type sum = 0;
    double precision = 200;
    double log_determinant = 0;
    for (int i = 0; i < size; ++i) {
      squares += mw::square(residual(i)) / diagonal(i);
      sum += residual(i) / diagonal(i);
      precision += 1 / diagonal(i);
      log_determinant += std::log(diagonal(i));
    }
    return -0.5 * (squares - (mw::square(sum) / precision) + log_determinant + std::log(precision));
  };
  std::vector<std::pair<std::string, double>> expected{{"z[1]", 0}, {"z[2]", 0}, {"z[3]", 0}, {"z[4]", 0}};
  double total = 0;
  for (unsigned model = 16; model < 32; ++model) {
    const auto get_variance = [&](int i) { return 0.005 + ((model >> i) & 1U); };
    const double weight = std::exp(compute_log_likelihood(estimates, get_variance));
    for (int i = 0; i < size - 1; ++i) expected[i].second += weight * ((model >> i) & 1U);
    total += weight;
  }
  for (auto& each : expected) each.second /= total;
  const auto log_density = [&](const number* z, const number* beta, const number& /*tau*/) {
    number sum = compute_log_likelihood([&](int i) { return beta[i] - estimates[i]; },
                                        [](int /*i*/) { return 0.005; });
    for (int i = 0; i < size; ++i)
      sum += log_normal(beta[i], 0, i + 1 < size ? select_sd(z[i], 1e-6) : number(1));
    return sum;
  };
  check_means(make_target(log_density, size - 1, size), expected);
}

TEST_CASE("joint moves find other ways in which an indicator is pinned") {
  // Each density is a normalized prior with no data, so z is uniform.
  log_density_function log_density;
  int real_count = 1;
  SECTION("a spike and a slab that scale with another parameter") {
    log_density = [](const number* z, const number* beta, const number& tau) {
      return log_normal(beta[0], 0, tau * select_sd(z[0], 1e-6));
    };
  }
  SECTION("a spike whose location is another parameter") {
    log_density = [](const number* z, const number* beta, const number& tau) {
      return log_normal(beta[0], tau, select_sd(z[0], 1e-6));
    };
  }
  SECTION("a Laplace spike and slab") {
    log_density = [](const number* z, const number* beta, const number& /*tau*/) {
      return (-mw::abs(beta[0] - 0.3) / select_sd(z[0], 1e-6)) - mw::log(select_sd(z[0], 1e-6));
    };
  }
  SECTION("a Student t spike and slab") {
    log_density = [](const number* z, const number* beta, const number& /*tau*/) {
      return mw::student_t(4, 0, select_sd(z[0], 1e-6)).log_density(beta[0]);
    };
  }
  SECTION("a uniform spike and slab") {
    log_density = [](const number* z, const number* beta, const number& /*tau*/) {
      const number width = select_sd(z[0], 1e-6);
      return mw::select(mw::abs(beta[0]) < width, -mw::log(width), -mw::infinity);
    };
  }
  SECTION("a group of coefficients") {
    real_count = 4;
    log_density = [](const number* z, const number* beta, const number& /*tau*/) {
      number sum = 0;
      for (int i = 0; i < 4; ++i) sum += log_normal(beta[i], 0, select_sd(z[0], 1e-6));
      return sum;
    };
  }
  SECTION("a group of coefficients around a common location") {
    real_count = 3;
    log_density = [](const number* z, const number* beta, const number& tau) {
      number sum = 0;
      for (int i = 0; i < 3; ++i) sum += log_normal(beta[i], tau, select_sd(z[0], 1e-6));
      return sum;
    };
  }
  SECTION("a group of correlated coefficients") {
    real_count = 3;
    log_density = [](const number* z, const number* beta, const number& /*tau*/) {
      number sum = 0;
      for (int i = 0; i < 3; ++i)
        sum += log_normal(beta[i], i == 0 ? number(0) : 0.8 * beta[i - 1], select_sd(z[0], 1e-6));
      return sum;
    };
  }
  SECTION("many coefficients that each shift a little") {
    real_count = 12;
    log_density = [](const number* z, const number* beta, const number& /*tau*/) {
      number sum = 0;
      for (int i = 0; i < 12; ++i) sum += log_normal(beta[i], 3 * z[0], 1);
      return sum;
    };
  }
  check_means(make_target(log_density, 1, real_count), {{"z[1]", 0.5}, {"tau", std::exp(0.045)}});
}

TEST_CASE("an indicator that multiplies a coefficient with a vague prior mixes well beside a noise scale") {
  // 50 observations with mean 0.6 and variance 1, whose noise sd is tau.
  constexpr double count = 50;
  const auto compute_log_likelihood = [](auto mean, auto sd) {
    return -count * (mw::log(sd) + ((1 + mw::square(0.6 - mean)) / (2 * sd * sd)));
  };
  double included = 0;
  double excluded = 0;
  for (int i = 100; i < 3000; ++i) {
    const double sd = i / 1000.0;
    const double prior = std::exp(mw::lognormal(0, 0.3).log_density(sd));
    excluded += prior * std::exp(compute_log_likelihood(0.0, sd));
    included += prior * std::exp(compute_log_likelihood(0.6, sd)) * sd / std::sqrt(count) *
                compute_normal_density(0.6, std::hypot(100, sd / std::sqrt(count)));
  }
  const auto log_density = [=](const number* z, const number* beta, const number& tau) {
    return log_normal(beta[0], 0, 100) + compute_log_likelihood(z[0] * beta[0], tau);
  };
  const auto fit = make_sampler(make_target(log_density, 1, 1)).run({.draws = 1000, .seed = 1});
  const mw::chain_estimate estimate = fit.expectation("z[1]");
  CHECK(estimate.ess > 2000);
  CHECK(std::abs(estimate.value - (included / (included + excluded))) < 5 * estimate.mcse);
}

TEST_CASE("an integer that is pinned moves over a short range and over an unbounded one") {
  check_means(make_separated_normals(1, 0, 4), {{"z[1]", 2}});
  const auto log_density = [](const number* z, const number* beta, const number& /*tau*/) {
    return mw::poisson(3).log_density(z[0]) + log_normal(beta[0], 12 * z[0], 1);
  };
  check_means(make_target(log_density, 1, 1, mw::infinity), {{"z[1]", 3}});
}

TEST_CASE("joint moves keep the distribution, resume exactly, and follow set_target") {
  // The state is z, beta[1], beta[2] and tau. The spike is off centre, and the slab is skewed and correlated.
  const auto log_density = [](const number* z, const number* beta, const number& tau) {
    const number width = select_sd(z[0], 1e-4);
    const number gumbel = (beta[0] - (3 * (1 - z[0]))) / width;
    return (z[0] * std::log(0.3 / 0.7)) - gumbel - mw::exp(-gumbel) - mw::log(width) +
           log_normal(beta[1], 0.5 * beta[0], tau * width);
  };
  const mw::test::known_law normal =
      mw::test::gaussian_law(Eigen::VectorXd::Zero(1), Eigen::MatrixXd::Ones(1, 1));
  const auto to_normal = [&](double u) { return normal.from_uniform(Eigen::VectorXd::Constant(1, u))[0]; };
  // The harness sees three continuous numbers: the first uniform gives both z and the Gumbel variate.
  const mw::test::known_law uniform{3, std::identity{}, std::identity{}};
  struct component {
    double centre, width, first_uniform, weight;
  };
  const std::array<component, 2> components{{{3, 1e-4, 0.3, 0.7}, {0, 1, 0, 0.3}}};  // indexed by z
  const auto sampler = make_sampler(make_target(log_density, 1, 2));
  for (const int chain_count : {1, 11}) {
    auto live = sampler.start({.chains = chain_count, .seed = chain_count, .threads = 1});
    const auto move = [&](Eigen::MatrixXd u) {
      Eigen::MatrixXd state(4, chain_count);
      for (int c = 0; c < chain_count; ++c) {
        const int z = u(0, c) < 0.3 ? 1 : 0;
        const auto& [centre, width, first_uniform, weight] = components[z];
        const double first = centre - (width * std::log(-std::log((u(0, c) - first_uniform) / weight)));
        const double tau = std::exp(0.3 * to_normal(u(2, c)));
        state.col(c) << z, first, (0.5 * first) + (tau * width * to_normal(u(1, c))), tau;
      }
      live.set_state(state);
      live.step(4);
      state = live.state();
      for (int c = 0; c < chain_count; ++c) {
        const auto& [centre, width, first_uniform, weight] = components.at(static_cast<int>(state(0, c)));
        const double within = std::exp(-std::exp((centre - state(1, c)) / width));
        u.col(c) << first_uniform + (weight * within),
            mw::test::normal_cdf((state(2, c) - (0.5 * state(1, c))) / (state(3, c) * width)),
            mw::test::normal_cdf(std::log(state(3, c)) / 0.3);
      }
      return u;
    };
    CHECK(mw::test::keeps_law(move, chain_count, uniform, chain_count));
    CHECK(mw::test::allocations_in([&] { live.step(20); }).count == 0);
    live.draw(500);
    CAPTURE(chain_count);
    CHECK(live.result().acceptance_rate("joint move") > 0.1);
  }
  CHECK(mw::test::resumes_exactly(sampler, {11}, 400));
  CHECK(mw::test::resumes_exactly(sampler, {3}, std::nullopt));

  auto live = make_sampler(make_separated_normals(1, 0)).start({.seed = 1});
  live.set_target(make_separated_normals(1, 5, 4));
  live.step(100);
  live.draw(1000);
  const mw::chain_estimate mean = live.result().expectation("z[1]");
  CHECK(mean.ess > 1000);
  CHECK(std::abs(mean.value - 2) < 5 * mean.mcse);
}

TEST_CASE("a model that needs no joint move takes none, and its probes are a small part of warm-up") {
  // The labels of a mixture, whose components overlap or are so far apart that no label can change.
  constexpr int label_count = 40;
  const double separation = GENERATE(2, 30);
  const auto log_density = [=](const number* z, const number* beta, const number& tau) {
    number sum = log_normal(beta[0], 0, 1) + log_normal(beta[1], separation, 1);
    for (int i = 0; i < label_count; ++i)
      sum += log_normal((separation * (i % 2)) + std::sin(i), mw::select(z[i] > 0, beta[1], beta[0]), tau);
    return sum;
  };
  const auto fit = make_sampler(make_target(log_density, label_count, 2))
                       .run({.draws = 100, .seed = 1, .init = {{"beta[1]", 0}, {"beta[2]", separation}}});
  constexpr int calls_per_sweep = label_count + 2;
  CHECK(fit.record().log.evaluations == 100 * calls_per_sweep);
  CHECK(fit.record().warmup_log.evaluations <
        (separation == 2 ? 1.05 : 2) * calls_per_sweep * fit.record().warmup);
}
