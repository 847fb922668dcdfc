// A whole small program, eight schools by a random walk. What counts is how long it takes to compile.
#include <array>
#include <iostream>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

int main() {
  const std::array y{28., 8., -3., 7., -1., 1., 18., 12.};
  const std::array sigma{15., 10., 16., 11., 9., 11., 10., 18.};

  const auto target = mw::density(
      [&](auto mu, auto tau, const auto& eta) {
        auto lp = mw::normal(0, 5).log_density(mu) + mw::cauchy(0, 5).log_density(tau);
        for (int j = 0; j < 8; ++j) {
          lp += mw::normal(0, 1).log_density(eta[j]);
          lp += mw::normal(mu + tau * eta[j], sigma[j]).log_density(y[j]);
        }
        return lp;
      },
      mw::real("mu"), mw::positive("tau"), mw::real("eta", 8));

  const mw::sampler sampler{target, mw::random_walk{}};
  std::cout << sampler.run({.seed = 1}).summary();
}
