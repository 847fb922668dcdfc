// Parallel tempering on a posterior with two modes: the data give the square of mu, but not its sign.
// By quadrature, P(mu > 0) is 0.8317 and the log evidence is -8.6664.
#include <iostream>
#include <vector>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

int main() {
  const std::vector<double> y{15.2, 16.9, 16.1, 15.7};
  const auto mu = mw::real("mu");
  const auto model = mw::model(mu.follows(mw::normal(5, 5)), mw::data(y).follows(mw::normal(mu * mu, 1)));

  const auto fit = mw::sampler{model, mw::tempering{mw::random_walk{}}}.run({.ess = 4000, .seed = 1});
  std::cout << fit.summary() << "P(mu > 0): " << fit.expectation(mu > 0) << '\n'
            << "Log evidence: " << fit.log_evidence() << '\n';

  const auto result = mw::sequential_monte_carlo(model, mw::random_walk{}, {.seed = 1});
  std::cout << "By sequential Monte Carlo: " << result.log_evidence << '\n';
}
