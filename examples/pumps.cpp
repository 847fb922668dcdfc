// Failures of ten pumps (Gaver and O'Muircheartaigh 1987), by Gibbs sampling. They are Poisson with mean
// lambda × time, where each lambda is gamma(1.8, beta) and beta is gamma(0.01, 1).
#include <array>
#include <cmath>
#include <cstdlib>
#include <iostream>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

namespace {

/// Prints a summary, and says whether it agrees with the answers from quadrature.
bool report(const auto& summary) {
  std::cout << summary;
  const auto near = [&](const char* name, double mean) {
    return std::abs(summary[name].mean - mean) < 5 * summary[name].mcse_mean;
  };
  return near("beta", 2.468035) && near("lambda[1]", 0.070260) && near("lambda[10]", 1.843525) &&
         std::abs(summary["beta"].sd - 0.712711) < 0.02;
}

}  // namespace

int main() {
  const mw::options options{.ess = 20'000, .seed = 1};
  const std::array y{5., 1., 5., 14., 3., 19., 1., 1., 4., 22.};
  const std::array t{94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.048, 1.048, 2.096, 10.48};
  const auto lambda = mw::positive("lambda", 10);
  const auto beta = mw::positive("beta");

  // Both conditionals are known, so no joint density is needed.
  const auto rate = [&](int i, auto b) { return mw::gamma(1.8 + y[i], b + t[i]); };
  const auto rates = mw::draw_each(lambda, mw::given(beta), rate);
  const auto common = [](const auto& l) { return mw::gamma(18.01, 1 + l.sum()); };
  const auto scale = mw::draw(beta, mw::given(lambda), common);
  const auto fit = mw::sampler{mw::unknowns(lambda, beta), mw::gibbs{rates, scale}}.run(options);
  bool right = report(fit.summary());

  // Averaging the conditional density gives a marginal density with far less noise than a histogram.
  const Eigen::MatrixXd betas = fit.draws("beta");
  for (const auto& [x, exact] : {std::array{1.0, 0.0589}, {1.5, 0.8079}, {2.0, 0.8661}, {3.0, 0.0281}}) {
    const auto conditional = [&](double b) { return mw::exp(rate(9, b).log_density(x)); };
    const double density = betas.unaryExpr(conditional).mean();
    std::cout << "density of lambda[10] at " << x << ": " << density << '\n';
    right = right && std::abs(density - exact) < 0.005;
  }

  // Were beta's conditional unknown, a Metropolis step would do. It evaluates only the first two statements.
  const auto model = mw::model(beta.follows(mw::gamma(0.01, 1)), lambda.follows(mw::gamma(1.8, beta)),
                               mw::data(y).follows(mw::poisson(lambda * mw::data(t))));
  const auto mixed = mw::sampler{model, mw::gibbs{rates, mw::update(beta)}}.run(options);
  return report(mixed.summary()) && right ? EXIT_SUCCESS : EXIT_FAILURE;
}
