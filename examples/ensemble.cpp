// An ensemble of walkers on a likelihood that has no gradient: a decay curve, from a function of doubles.
// The means by quadrature are those that the results are compared with.
#include <array>
#include <cmath>
#include <cstddef>
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"

namespace mw = mixwell;

namespace {

/// Poisson counts, one for each second, with priors that are flat within the declared bounds.
double log_likelihood(double amplitude, double lifetime) {
  constexpr std::array counts{103, 74, 62, 41, 37, 24, 22, 12};
  double sum = 0;
  for (std::size_t second = 0; second < counts.size(); ++second) {
    const double expected = amplitude * std::exp(-static_cast<double>(second) / lifetime);
    sum += (counts.at(second) * std::log(expected)) - expected;
  }
  return sum;
}

}  // namespace

int main() {
  const auto target =
      mw::density(log_likelihood, mw::bounded("amplitude", 0, 1000), mw::bounded("lifetime", 0, 100));
  const auto fit = mw::sampler{target, mw::ensemble{}}.run({.seed = 1});
  std::cout << fit.summary();

  // The classic stretch move alone, from a small ball about a first guess.
  const mw::ensemble classic{{.walkers = 32, .moves = {.stretch = 1}, .scatter = 0.01}};
  const auto again =
      mw::sampler{target, classic}.run({.seed = 1, .init = {{"amplitude", 100}, {"lifetime", 4}}});

  answers known;
  known.compare("Amplitude", fit.expectation("amplitude"), 101.898);
  known.compare("Lifetime", fit.expectation("lifetime"), 3.6551);
  known.compare("Lifetime, by stretches", again.expectation("lifetime"), 3.6551);
  return known.exit_status();
}
