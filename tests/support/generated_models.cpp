#include "support/generated_models.hpp"

#include <algorithm>
#include <random>

namespace mixwell::test {
namespace {

bool has_continuous_response(model_family family) {
  return family == model_family::linear || family == model_family::robust ||
         family == model_family::hierarchical_linear || family == model_family::mixture;
}

double draw_log_uniform(std::mt19937_64& bits, double low, double high) {
  return std::exp(std::uniform_real_distribution(std::log(low), std::log(high))(bits));
}

double draw_response(model_family family, double eta, std::mt19937_64& bits) {
  const auto draw_count = [&](double rate) { return std::poisson_distribution(rate)(bits); };
  switch (family) {
    case model_family::robust:
      return eta + std::student_t_distribution(4.0)(bits);
    case model_family::logistic:
      return std::bernoulli_distribution(1 / (1 + std::exp(-eta)))(bits) ? 1 : 0;
    case model_family::poisson:
    case model_family::hierarchical_poisson:
      return draw_count(std::exp(1 + eta));
    case model_family::negative_binomial:
      return draw_count(std::exp(2 + eta) * std::gamma_distribution(2.0, 0.5)(bits));
    case model_family::weibull:
      return std::weibull_distribution(1.3, std::exp((5 - eta) / 1.3))(bits);
    case model_family::mixture:
      return eta + std::normal_distribution()(bits) + (std::bernoulli_distribution(0.4)(bits) ? 5 : 0);
    default:
      return eta + std::normal_distribution()(bits);
  }
}

}  // namespace

generated_model generate_model(model_family family, std::uint64_t seed, int max_group_count) {
  std::mt19937_64 bits(seed);
  std::normal_distribution<> normal;
  const auto row_count = static_cast<Eigen::Index>(draw_log_uniform(bits, 70, 250));
  const Eigen::Index column_count = std::uniform_int_distribution(2, 5)(bits);
  generated_model model;
  model.family = family;
  if (family == model_family::hierarchical_linear || family == model_family::hierarchical_poisson)
    model.group_count = static_cast<int>(draw_log_uniform(bits, 6, max_group_count + 1));
  const auto draw_normal = [&] { return normal(bits); };
  model.x = Eigen::MatrixXd::NullaryExpr(row_count, column_count, draw_normal);
  model.x.col(0).setOnes();
  const Eigen::VectorXd beta = Eigen::VectorXd::NullaryExpr(column_count, draw_normal) / 3;
  const Eigen::VectorXd effects = Eigen::VectorXd::NullaryExpr(model.group_count, draw_normal) / 2;
  model.y.resize(row_count);
  model.is_censored.setZero(row_count);
  for (Eigen::Index i = 0; i < row_count; ++i) {
    model.group.push_back(static_cast<int>(i % model.group_count));
    model.y[i] = draw_response(family, model.x.row(i).dot(beta) + effects[model.group[i]], bits);
    if (family != model_family::weibull || model.y[i] < 70) continue;
    model.y[i] = 70;
    model.is_censored[i] = 1;
  }
  model.beta_map.setIdentity(column_count, column_count);
  model.beta_offset.setZero(column_count);
  return model;
}

std::function<double(const Eigen::VectorXd&, double, double, const Eigen::VectorXd&)> get_scalar_density(
    const generated_model& model) {
  return std::cref(model);
}

Eigen::MatrixXd draw_unit_change(Eigen::Index size, unit_changes changes, std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  std::normal_distribution<> normal;
  Eigen::MatrixXd map = Eigen::MatrixXd::Identity(size, size);
  for (Eigen::Index k = 1; changes.rotate && k < size; ++k) {
    map.row(k) *= draw_log_uniform(bits, 0.03, 1);
    for (Eigen::Index j = 1; j < k; ++j) {
      const double angle = 3 * normal(bits);
      const Eigen::VectorXd column = map.col(j);
      map.col(j) = (std::cos(angle) * column) + (std::sin(angle) * map.col(k));
      map.col(k) = (std::cos(angle) * map.col(k)) - (std::sin(angle) * column);
    }
  }
  for (Eigen::Index k = 1; k < size; ++k) {
    if (changes.shift)
      map(0, k) = map.col(k).norm() * std::copysign(draw_log_uniform(bits, 1, 1e4), normal(bits));
    if (changes.rescale) map.col(k) *= draw_log_uniform(bits, 1e-6, 1e9) / map.col(k).norm();
  }
  return map;
}

generated_model change_units(generated_model model, unit_changes changes, std::uint64_t seed) {
  const Eigen::MatrixXd map = draw_unit_change(model.x.cols(), changes, seed);
  model.x = model.x.lazyProduct(map).eval();
  if (has_continuous_response(model.family)) {
    std::mt19937_64 bits(~seed);
    if (changes.rescale) model.y_unit = draw_log_uniform(bits, 1e-6, 1e9);
    if (changes.shift) model.y_offset = model.y_unit * draw_log_uniform(bits, 1, 1e4);
    model.y = (model.y_unit * model.y.array()) + model.y_offset;
  }
  model.beta_map = map / model.y_unit;
  model.beta_offset[0] = -model.y_offset / model.y_unit;
  return model;
}

}  // namespace mixwell::test
