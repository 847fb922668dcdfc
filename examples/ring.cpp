// Radford Neal's ring: a walk takes thousands of steps to go round it, so the run keeps no draws, and goes on
// until it has the error bar that is asked for.
#include <cstdlib>
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"

namespace mw = mixwell;

int main() {
  const auto x = mw::real("x");
  const auto y = mw::real("y");
  const auto z = mw::real("z");
  const auto r2 = (x * x) + (y * y) + (z * z);
  const auto ring = mw::energy((r2 / 2) + pow(x + y + z, 2) + (10'000 / (1 + r2)));

  const mw::sampler sampler{ring,
                            mw::random_walk{},
                            mw::ess{},
                            mw::quantiles{},
                            mw::histogram{"x", -12, 12, 12},
                            mw::expectation("r2", r2)};
  const auto fit = sampler.run({.thin = 10, .seed = 1, .mcse = {{"r2", 0.02}}});
  std::cout << fit.summary() << '\n' << fit.get<mw::histogram>()["x"];

  answers by_quadrature;
  by_quadrature.compare("E r2", fit.expectation("r2"), 141.924);
  return fit.warnings().empty() ? by_quadrature.exit_status() : EXIT_FAILURE;
}
