// The 16 x 16 Ising model at its critical point: by Metropolis, heat bath and Wolff clusters, and with a
// lattice in every SIMD lane.
#include "ising.hpp"

#include <cstdint>
#include <iostream>

#include "answers.hpp"

namespace mw = mixwell;

int main() {
  using lattice = ising::lattice<std::int8_t, 16>;
  answers exact;  // Kaufman (1949)
  const auto show = [&](const char* name, const mw::fit<mw::trace>& fit) {
    const auto specific_heat = [](double energy, double squared) {
      return mw::square(ising::critical) * (squared - energy * energy) / lattice::sites;
    };
    const Eigen::MatrixXd energy = fit.draws("energy");
    const Eigen::MatrixXd squared = energy.cwiseAbs2();
    const mw::chain_estimate heat = mw::jackknife(specific_heat, energy, squared);
    std::cout << '\n' << name << '\n' << fit.summary();
    exact.compare("Energy", fit.expectation("energy"), -371.985);
    exact.compare("Specific heat per site", heat, 1.49870);
  };
  const mw::options options{.ess = 4000, .seed = 1};

  const auto target =
      mw::custom_state(lattice{}, mw::inverse_temperature(ising::critical), mw::total_energy(ising::energy),
                       mw::observable("m", ising::magnetisation));
  const auto fit = mw::sampler{target, mw::moves(lattice::sites, ising::flip)}.run(options);
  show("Metropolis", fit);
  show("Heat bath", mw::sampler{target, mw::updates(lattice::sites, ising::heat_bath)}.run(options));
  show("Wolff", mw::sampler{target, mw::updates(4, ising::wolff())}.run(options));

  // One instruction flips a spin of each of the 8 chains.
  const auto in_lanes =
      mw::lane_state(ising::lattice<double, 16>{}, mw::inverse_temperature(ising::critical),
                     mw::total_energy(ising::energy), mw::observable("m", ising::magnetisation));
  show("Metropolis in lanes", mw::sampler{in_lanes, mw::moves(lattice::sites, ising::flip)}.run(options));
  return exact.exit_status();
}
