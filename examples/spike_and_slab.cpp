// Which of six predictors matter? Each coefficient is either exactly 0 or normal(0, 1), with even odds, and
// the noise has sd 1. Drawing an indicator together with its coefficient lets the chain jump between models.
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

namespace {

constexpr int predictors = 6;
using column = mw::vector<double, predictors>;
using square = mw::matrix<double, predictors>;

/// The chance that each predictor is in, by summing over all 64 models.
column exact_inclusion(const square& xx, const column& xy) {
  column chance = column::Zero();
  double total = 0;
  for (int model = 0; model < 1 << predictors; ++model) {
    const column in = column::NullaryExpr([&](Eigen::Index j) { return (model >> j) & 1; });
    const square factor = mw::cholesky(square(in.asDiagonal() * xx * in.asDiagonal() + square::Identity()));
    const column whitened = factor.triangularView<Eigen::Lower>().solve(in.cwiseProduct(xy));
    const double weight = std::exp(whitened.squaredNorm() / 2) / factor.diagonal().prod();
    chance += weight * in;
    total += weight;
  }
  return chance / total;
}

}  // namespace

int main() {
  mw::generator data(1);
  const column truth{0.8, 0, 0.3, 0, -0.4, 0};
  square xx = square::Zero();
  column xy = column::Zero();
  for (int i = 0; i < 50; ++i) {
    const double shared = data.normal();
    const column x = column::NullaryExpr([&] { return data.normal() + (shared / 2); });
    xx += x * x.transpose();
    xy += x * (x.dot(truth) + data.normal());
  }

  const auto beta = mw::real<predictors>("beta");
  const auto in = mw::binary<predictors>("in");
  const auto coefficients = mw::draw_each(beta, mw::given(beta), [&](int j, const auto& b, auto& random) {
    const double precision = xx(j, j) + 1;
    const auto mean = (xy[j] - mw::dot(xx.col(j), b) + (xx(j, j) * b[j])) / precision;
    const auto included =
        mw::bernoulli_logit(((precision * mean * mean) - std::log(precision)) / 2).draw(random);
    return mw::select(included > 0, mw::normal(mean, 1 / std::sqrt(precision)).draw(random), 0);
  });
  const auto indicators = mw::draw_each(in, mw::given(beta), [](int j, const auto& b) { return b[j] != 0; });

  const mw::sampler sampler{mw::unknowns(beta, in), mw::gibbs{coefficients, indicators}};
  const auto fit = sampler.run({.draws = 20'000, .seed = 1});
  std::cout << fit.summary();

  const column exact = exact_inclusion(xx, xy);
  std::cout << "exact chances: " << exact.transpose() << '\n';
  bool agrees = true;
  for (int j = 0; j < predictors; ++j) {
    const Eigen::MatrixXd draws = fit.draws("in[" + std::to_string(j + 1) + "]");
    const double error = std::fmax(mw::mcse_mean(draws), 1 / static_cast<double>(draws.size()));
    agrees = agrees && std::abs(draws.mean() - exact[j]) < 5 * error;
  }
  return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
