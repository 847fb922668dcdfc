// Eight schools (Rubin 1981) as a formula, with each school's effect as a derived quantity.
#include <array>
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"

namespace mw = mixwell;

int main() {
  const std::array y{28., 8., -3., 7., -1., 1., 18., 12.};
  const std::array sigma{15., 10., 16., 11., 9., 11., 10., 18.};

  const auto mu = mw::real("mu");
  const auto tau = mw::positive("tau");
  const auto eta = mw::real("eta", 8).hidden();
  const auto theta = mw::derived("theta", mu + tau * eta);

  const auto schools = mw::model(
      mu.follows(mw::normal(0, 5)), tau.follows(mw::cauchy(0, 5)),  // half-Cauchy, since tau is positive
      eta.follows(mw::normal(0, 1)), mw::data(y).follows(mw::normal(theta, mw::data(sigma))), theta);

  const auto fit = mw::sample(schools, {.seed = 1});
  std::cout << fit.summary();

  answers by_quadrature;
  by_quadrature.compare("Mean of mu", fit.expectation("mu"), 4.39682);
  by_quadrature.compare("Mean of tau", fit.expectation("tau"), 3.59771);
  return by_quadrature.exit_status();
}
