// An expensive likelihood: each call solves the equations of an epidemic, by a solver that takes doubles.
#include <array>
#include <iostream>

#include <mixwell/mixwell.hpp>

#include "answers.hpp"
#include "runge_kutta.hpp"

namespace mw = mixwell;

int main() {
  // Made-up counts of the sick among 1000 people, on days 1 to 14.
  constexpr std::array sick{4, 7, 19, 37, 74, 139, 197, 231, 226, 180, 151, 104, 77, 49};
  int calls = 0;

  const auto log_prior = [](double contact, double recovery, double seeded) {
    const auto vague = mw::lognormal(0, 1);
    return vague.log_density(contact) + vague.log_density(recovery) + vague.log_density(seeded);
  };
  const auto log_likelihood = [&](double contact, double recovery, double seeded) {
    ++calls;
    const auto slope = [=](const std::array<double, 2>& y) {
      const double infections = contact * y[0] * y[1] / 1000;
      return std::array{-infections, infections - (recovery * y[1])};
    };
    runge_kutta people(slope, std::array{1000 - seeded, seeded});
    double sum = 0;
    for (int day = 0; const int count : sick) {
      if (!people.advance_to(++day) || people[1] <= 0) return -mw::infinity;
      sum += mw::poisson(people[1]).log_density(count);
    }
    return sum;
  };
  const auto target = mw::density(log_prior, log_likelihood, mw::positive("contact"),
                                  mw::positive("recovery"), mw::bounded("seeded", 0, 1000));

  const auto fit = mw::sample(target, {.seed = 1});
  std::cout << fit.summary() << calls << " calls\n";

  answers by_quadrature;
  by_quadrature.compare("Mean of contact", fit.expectation("contact"), 1.3911);
  by_quadrature.compare("Mean of recovery", fit.expectation("recovery"), 0.5569);
  return by_quadrature.exit_status();
}
