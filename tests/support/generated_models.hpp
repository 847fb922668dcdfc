// Regressions, hierarchies and mixtures on generated data, in any units. Their priors follow the units, so
// that every version of a model is an exact affine image of the standardised one.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include <mixwell/distribution.hpp>
#include <mixwell/target.hpp>

namespace mixwell::test {

enum class model_family : std::uint8_t {
  linear,
  robust,
  logistic,
  poisson,
  negative_binomial,
  weibull,
  hierarchical_linear,
  hierarchical_poisson,
  mixture
};

inline constexpr std::array<std::string_view, 9> model_family_names{"linear",
                                                                    "Student t",
                                                                    "logistic",
                                                                    "Poisson",
                                                                    "negative binomial",
                                                                    "Weibull",
                                                                    "hierarchical linear",
                                                                    "hierarchical Poisson",
                                                                    "mixture"};

/// Which changes of units to draw.
struct unit_changes {
  bool rescale = false;  ///< each covariate, and a continuous response, by 1e-6 to 1e9
  bool shift = false;    ///< by up to 1e4 sd
  bool rotate = false;   ///< the covariates, into columns that are nearly collinear
};

/// The coefficients `beta` have a flat prior. Every family has the same parameters, so that all share one
/// sampler type; those that it does not use follow their priors.
struct generated_model {
  model_family family = model_family::linear;
  Eigen::MatrixXd x;  ///< the first column is 1
  Eigen::VectorXd y;
  Eigen::VectorXd is_censored;
  std::vector<int> group;
  int group_count = 1;
  double y_unit = 1, y_offset = 0;
  /// Standardised coefficients are `beta_map` × beta + `beta_offset`.
  Eigen::MatrixXd beta_map;
  Eigen::VectorXd beta_offset;

  /// `spread` is the residual sd or the shape, and `tau` the sd of the groups or the gap between components.
  template <class T>
  T operator()(const auto& beta, const T& spread, const T& tau, const auto& z) const {
    T sum = lognormal(std::log(y_unit), 1).log_density(spread) + normal(0, 1).log_density(z);
    sum += family == model_family::mixture ? normal(0, 10 * y_unit).log_density(tau)
                                           : gamma(2, 2 / y_unit).log_density(tau);
    for (Eigen::Index i = 0; i < y.size(); ++i) {
      T eta = beta[0];
      for (Eigen::Index k = 1; k < x.cols(); ++k) eta += x(i, k) * beta[k];
      if (group_count > 1) eta += tau * z[group[i]];
      sum += get_log_likelihood(i, eta, spread, tau);
    }
    return sum;
  }

  [[nodiscard]] auto make_target(auto log_density) const {
    return density(std::move(log_density), real("beta", x.cols()), positive("spread"), positive("tau"),
                   real("z", group_count));
  }

 private:
  template <class T>
  [[nodiscard]] T get_log_likelihood(Eigen::Index i, const T& eta, const T& spread, const T& tau) const {
    switch (family) {
      case model_family::linear:
      case model_family::hierarchical_linear:
        return normal(eta, spread).log_density(y[i]);
      case model_family::robust:
        return student_t(4, eta, spread).log_density(y[i]);
      case model_family::logistic:
        return bernoulli_logit(eta).log_density(y[i]);
      case model_family::poisson:
      case model_family::hierarchical_poisson:
        return poisson(exp(eta)).log_density(y[i]);
      case model_family::negative_binomial:
        return neg_binomial_2(exp(eta), spread).log_density(y[i]);
      case model_family::weibull: {
        const T scale = exp(-eta / spread);
        return is_censored[i] != 0 ? T(-pow(y[i] / scale, spread)) : weibull(spread, scale).log_density(y[i]);
      }
      case model_family::mixture:
        return log_sum_exp(std::log(0.6) + normal(eta, spread).log_density(y[i]),
                           std::log(0.4) + normal(eta + tau, spread).log_density(y[i]));
    }
    return 0;
  }
};

/// Standardised, with sizes and data drawn from `seed`.
[[nodiscard]] generated_model generate_model(model_family family, std::uint64_t seed,
                                             int max_group_count = 50);

/// The model as a function of doubles, which refers to `model`.
[[nodiscard]] std::function<double(const Eigen::VectorXd&, double, double, const Eigen::VectorXd&)>
get_scalar_density(const generated_model& model);

[[nodiscard]] generated_model change_units(generated_model model, unit_changes changes, std::uint64_t seed);

/// A matrix that takes standardised covariates, after a column of ones, to other units. It takes coefficients
/// the other way.
[[nodiscard]] Eigen::MatrixXd draw_unit_change(Eigen::Index size, unit_changes changes, std::uint64_t seed);

/// The draws of the standardised beta, spread and tau.
[[nodiscard]] std::vector<Eigen::MatrixXd> get_standardised_draws(const generated_model& model,
                                                                  const auto& fit) {
  std::vector<Eigen::MatrixXd> draws{fit.draws("spread") / model.y_unit, fit.draws("tau") / model.y_unit};
  for (const double offset : model.beta_offset)
    draws.emplace_back(Eigen::MatrixXd::Constant(draws[0].rows(), draws[0].cols(), offset));
  for (Eigen::Index k = 0; k < model.x.cols(); ++k) {
    const Eigen::MatrixXd beta = fit.draws(detail::message("beta[", k + 1, "]"));
    for (Eigen::Index j = 0; j < model.x.cols(); ++j) draws[2 + j] += model.beta_map(j, k) * beta;
  }
  return draws;
}

}  // namespace mixwell::test
