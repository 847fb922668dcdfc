// Monte Carlo integration: the tail of a Cauchy distribution in two ways, and the mean energy of an emission.
#include <array>
#include <cmath>
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"

namespace mw = mixwell;

int main() {
  const auto beyond_two = [](auto x) { return x > 2; };
  const auto crude = mw::monte_carlo(mw::cauchy(0, 1), beyond_two, {.seed = 1});

  // The density 2/x² on x > 2 is nearly in proportion to the integrand.
  const auto tail =
      mw::define_distribution([](auto x) { return mw::select(x > 2, log(2 / (x * x)), -mw::infinity); },
                              [](auto& random) { return 2 / random.uniform(); });
  const auto weighted = mw::importance_sample(mw::cauchy(0, 1), tail(), beyond_two, {.seed = 1});
  std::cout << "Crude: " << crude << "\nImportance: " << weighted;

  // One of six species emits, with a spectrum E exp(-E/T). The mean energy is twice the mean T.
  const auto species = mw::categorical(std::array{0.3, 0.25, 0.2, 0.1, 0.1, 0.05});
  const std::array temperature{0.5, 1.0, 1.5, 2.0, 3.0, 7.5};
  const auto emit = [&](mw::generator& random) {
    const double t = temperature.at(species.draw(random));
    const auto spectrum = [&](auto energy) { return log(energy) - energy / t; };
    return mw::rejection_draw(spectrum, mw::exponential(0.5 / t), std::log(4 * t * t) - 1, random);
  };
  const auto emitted = mw::monte_carlo(emit, {.seed = 1, .histograms = {{"value", {0, 10, 10}}}});
  std::cout << "\nEmission: " << emitted << '\n';

  answers exact;
  exact.compare("P(X > 2), crude", crude.mean(), crude.mcse(), 0.1475836);
  exact.compare("P(X > 2), by importance", weighted.mean(), weighted.mcse(), 0.1475836);
  exact.compare("Mean energy", emitted.mean(), emitted.mcse(), 3.15);
  return exact.exit_status();
}
