// Probit regression by data augmentation (Albert and Chib 1993): 10,000 latent variables, none of them kept.
#include <cstdlib>
#include <iostream>

#include <Eigen/LU>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

int main() {
  constexpr int n = 10'000;
  const Eigen::Vector3d truth(-0.3, 0.8, 0.2);
  mw::generator random(1);
  mw::matrix<double, Eigen::Dynamic, 3> x(n, 3);
  Eigen::VectorXd sign(n);  // 1 for a success, -1 for a failure
  for (int i = 0; i < n; ++i) {
    x.row(i) << 1, random.normal(), random.normal();
    sign[i] = x.row(i).dot(truth) + random.normal() > 0 ? 1 : -1;
  }

  const auto beta = mw::real<3>("beta");
  const auto z = mw::real("z", n).hidden();

  // Each z is normal about x beta, and has the sign of its outcome.
  const auto latent = mw::draw_each(z, mw::given(beta), [&](int i, const auto& b) {
    const auto normal = mw::normal(x.row(i).dot(b), 1);
    return sign[i] > 0 ? mw::truncated(normal, 0, mw::infinity) : mw::truncated(normal, -mw::infinity, 0);
  });
  // Under a flat prior, beta is normal about the least-squares fit to z.
  const Eigen::Matrix3d covariance = x.transpose().lazyProduct(x).inverse();
  const auto coefficients = mw::draw(beta, mw::given(z), [&](const auto& all) {
    return mw::multi_normal((covariance * (x.transpose() * all).eval()).eval(), covariance);
  });

  const auto fit = mw::sampler{mw::unknowns(beta, z), mw::gibbs{latent, coefficients}}.run({.seed = 1});
  const auto& summary = fit.summary();
  std::cout << summary;

  bool recovered = fit.warnings().empty();
  for (int k = 0; k < 3; ++k) {
    const auto& row = summary[fit.quantities().label(k)];
    recovered = recovered && mw::abs(row.mean - truth[k]) < 4 * row.sd && row.sd < 0.02;
  }
  return recovered ? EXIT_SUCCESS : EXIT_FAILURE;
}
