// Eleven real models, from their data tables to targets that report the quantities of the reference answers.
// Each is a template, so that a program compiles only those that it calls.
#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <numbers>

#include <mixwell/distribution.hpp>
#include <mixwell/formula.hpp>
#include <mixwell/simd/cholesky.hpp>
#include <mixwell/target.hpp>

#include "support/data.hpp"

namespace mixwell::test::posteriors {

template <class Table>
concept data_table = std::same_as<Table, table>;

auto eight_schools(const data_table auto& schools) {
  const auto eta = real("eta", schools.rows()).hidden();
  const auto mu = real("mu");
  const auto tau = positive("tau");
  const auto theta = derived("theta", mu + tau * eta);
  return model(eta.follows(normal(0, 1)), mu.follows(normal(0, 5)), tau.follows(cauchy(0, 5)),
               data(schools.numbers("y")).follows(normal(theta, data(schools.numbers("sigma")))), theta);
}

auto kidiq(const data_table auto& children) {
  const auto beta = real("beta", 2);
  const auto sigma = positive("sigma");
  const auto mean = beta[0] + beta[1] * data(children.numbers("mom_iq"));
  return model(data(children.numbers("kid_score")).follows(normal(mean, sigma)),
               sigma.follows(cauchy(0, 2.5)));
}

auto ark(const data_table auto& series) {
  constexpr int order = 5;
  const auto y = series.numbers("y");
  const auto count = y.size() - order;
  Eigen::MatrixXd lags(count, order);
  for (int k = 0; k < order; ++k) lags.col(k) = y.segment(order - 1 - k, count);
  const auto alpha = real("alpha");
  const auto beta = real("beta", order);
  const auto sigma = positive("sigma");
  return model(alpha.follows(normal(0, 10)), beta.follows(normal(0, 10)), sigma.follows(cauchy(0, 2.5)),
               data(y.tail(count)).follows(normal(alpha + data(lags) * beta, sigma)));
}

auto diamonds(const data_table auto& stones) {
  constexpr int predictors = 24;
  Eigen::MatrixXd x(stones.rows(), predictors);
  for (int k = 0; k < predictors; ++k) {
    const auto column = stones.numbers(detail::message("x", k + 1));
    x.col(k) = column.array() - column.mean();
  }
  const auto b = real("b", predictors);
  const auto intercept = real("Intercept");
  const auto sigma = positive("sigma");
  return model(b.follows(normal(0, 1)), intercept.follows(student_t(3, 8, 10)),
               sigma.follows(student_t(3, 0, 10)),
               data(stones.numbers("y")).follows(normal(intercept + data(x) * b, sigma)));
}

auto wells(const data_table auto& households) {
  Eigen::MatrixXd x(households.rows(), 3);
  x.col(0) = households.numbers("dist") / 100;
  x.col(1) = households.numbers("arsenic");
  x.col(2) = households.numbers("educ") / 4;
  const auto log_odds = real("alpha") + data(x) * real("beta", x.cols());
  return model(data(households.numbers("switched")).follows(bernoulli_logit(log_odds)));
}

auto radon(const data_table auto& houses) {
  const auto county = houses.numbers("county_idx");
  const auto eta = real("eta", static_cast<int>(county.maxCoeff())).hidden();
  const auto beta = real("beta", 2);
  const auto mu_alpha = real("mu_alpha");
  const auto sigma_alpha = positive("sigma_alpha");
  const auto sigma_y = positive("sigma_y");
  const auto alpha = derived("alpha", mu_alpha + sigma_alpha * eta);
  const auto mean = at(alpha, data(county) - 1) + beta[0] * data(houses.numbers("log_uppm")) +
                    beta[1] * data(houses.numbers("floor_measure"));
  return model(eta.follows(normal(0, 1)), beta.follows(normal(0, 10)), mu_alpha.follows(normal(0, 10)),
               sigma_alpha.follows(normal(0, 1)), sigma_y.follows(normal(0, 1)),
               data(houses.numbers("log_radon")).follows(normal(mean, sigma_y)), alpha);
}

auto gauss_mix(const data_table auto& sample) {
  const auto mu = ordered("mu", 2);
  const auto sigma = positive("sigma", 2);
  const auto theta = bounded("theta", 0, 1);
  const auto component = [&](int k) { return normal(mu[k], sigma[k]); };
  return model(mu.follows(normal(0, 2)), sigma.follows(normal(0, 2)), theta.follows(beta(5, 5)),
               data(sample.numbers("y")).follows(mixture(theta, component(0), 1 - theta, component(1))));
}

/// beta1 is sampled as its share of the room that alpha1 leaves, so that the bounds are fixed.
auto garch(const data_table auto& series) {
  return density(
      [y = series.numbers("y")](const auto& mu, const auto& alpha0, const auto& alpha1, const auto& share) {
        const auto beta1 = share * (1 - alpha1);
        auto lp = log(1 - alpha1);
        decltype(lp) variance = 0.25;
        for (const double each : y) {
          lp += normal(mu, sqrt(variance)).log_density(each);
          variance = alpha0 + alpha1 * square(each - mu) + beta1 * variance;
        }
        return lp;
      },
      real("mu"), positive("alpha0"), bounded("alpha1", 0, 1), bounded("share", 0, 1).hidden(),
      derived("beta1",
              [](auto /*mu*/, auto /*alpha0*/, auto alpha1, auto share) { return share * (1 - alpha1); }));
}

auto hmm(const data_table auto& series) {
  return density(
      [y = series.numbers("y")](const auto& theta1, const auto& theta2, const auto& mu) {
        const std::array stay{log(theta1[0]), log(theta2[1])};
        const std::array leave{log(theta1[1]), log(theta2[0])};
        std::array forward{normal(mu[0], 1).log_density(y[0]), normal(mu[1], 1).log_density(y[0])};
        for (Eigen::Index t = 1; t < y.size(); ++t) {
          forward = {
              log_sum_exp(forward[0] + stay[0], forward[1] + leave[1]) + normal(mu[0], 1).log_density(y[t]),
              log_sum_exp(forward[0] + leave[0], forward[1] + stay[1]) + normal(mu[1], 1).log_density(y[t])};
        }
        return normal(3, 1).log_density(mu[0]) + normal(10, 1).log_density(mu[1]) +
               log_sum_exp(forward[0], forward[1]);
      },
      simplex<2>("theta1"), simplex<2>("theta2"), positive_ordered<2>("mu"));
}

auto gp_poisson(const data_table auto& counts) {
  constexpr int size = 11;
  const auto latent = [x = counts.numbers("x")]<class T>(const T& rho, const T& alpha, const auto& z) {
    const T rate = -0.5 / square(rho);
    const T variance = square(alpha);
    matrix<T, size> covariance = matrix<T, size>::Zero();
    for (int j = 0; j < size; ++j) {
      covariance(j, j) = variance + 1e-10;
      for (int i = j + 1; i < size; ++i) covariance(i, j) = variance * exp(rate * square(x[i] - x[j]));
    }
    return vector<T, size>(cholesky(covariance) * z);
  };
  return density(
      [latent, k = counts.numbers("k")](const auto& rho, const auto& alpha, const auto& z) {
        return gamma(25, 4).log_density(rho) + normal(0, 2).log_density(alpha) + normal(0, 1).log_density(z) +
               poisson_log(latent(rho, alpha, z)).log_density(k);
      },
      positive("rho"), positive("alpha"), real<size>("z").hidden(), derived("f", size, latent));
}

/// By classical Runge-Kutta steps.
auto lotka_volterra(const data_table auto& pelts, int steps_per_year = 20) {
  return density(
      [hare = pelts.numbers("hare"), lynx = pelts.numbers("lynx"), steps_per_year](
          const auto& theta, const auto& z_init, const auto& sigma) {
        auto lp = lognormal(std::numbers::ln10, 1).log_density(z_init) + lognormal(-1, 1).log_density(sigma);
        for (const int k : {0, 2})
          lp += normal(1, 0.5).log_density(theta[k]) + normal(0.05, 0.05).log_density(theta[k + 1]);
        const auto slope = [&](const auto& u, const auto& v) {
          return std::array{(theta[0] - theta[1] * v) * u, (theta[3] * u - theta[2]) * v};
        };
        const double h = 1.0 / steps_per_year;
        auto u = z_init[0];
        auto v = z_init[1];
        for (Eigen::Index year = 0; year < hare.size(); ++year) {
          for (int step = 0; year > 0 && step < steps_per_year; ++step) {
            const auto a = slope(u, v);
            const auto b = slope(u + h / 2 * a[0], v + h / 2 * a[1]);
            const auto c = slope(u + h / 2 * b[0], v + h / 2 * b[1]);
            const auto d = slope(u + h * c[0], v + h * c[1]);
            u = u + h / 6 * (a[0] + 2 * (b[0] + c[0]) + d[0]);
            v = v + h / 6 * (a[1] + 2 * (b[1] + c[1]) + d[1]);
          }
          lp += lognormal(log(u), sigma[0]).log_density(hare[year]);
          lp += lognormal(log(v), sigma[1]).log_density(lynx[year]);
        }
        return lp;
      },
      positive<4>("theta"), positive<2>("z_init"), positive<2>("sigma"));
}

}  // namespace mixwell::test::posteriors
