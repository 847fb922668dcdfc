// Counts of how a gradient kernel's trajectories went.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mixwell/core/dynamics.hpp>
#include <mixwell/kernel/hamiltonian/leapfrog.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Sums over each lane's transitions after warm-up.
template <lane_number T>
struct dynamics_tally {
  T transitions = 0, leapfrog_steps = 0, calls = 0, divergences = 0, at_max_depth = 0, at_walls = 0;
  T accept_stat = 0, tree_depth = 0;
  T first_energy = 0, last_energy = 0, energy_sum = 0, energy_squares = 0, energy_jumps = 0;

  void add(const typename T::mask& live, const hamiltonian_transition<T>& info, std::int64_t pack_calls) {
    first_energy = select(transitions == 0, info.energy, first_energy);
    const T energy = select(live, info.energy - first_energy, 0);
    energy_sum += energy;
    energy_squares += square(energy);
    energy_jumps += select(live, square(energy - last_energy), 0);
    last_energy = select(live, energy, last_energy);
    transitions += live;
    calls += select(live, pack_calls, 0);
    leapfrog_steps += info.leapfrog_steps;
    divergences += info.divergent;
    at_max_depth += info.at_max_depth;
    at_walls += info.at_wall;
    accept_stat += info.accept_stat;
    tree_depth += info.tree_depth;
  }

  /// Leaves sums in the means, and calls in the idle share.
  void add_to(dynamics_report& report, std::size_t lane) const {
    const auto count = [&](const T& sum) { return static_cast<std::int64_t>(sum.lane(lane)); };
    report.transitions += count(transitions);
    report.leapfrog_steps += count(leapfrog_steps);
    report.divergences += count(divergences);
    report.at_max_depth += count(at_max_depth);
    report.at_walls += count(at_walls);
    report.mean_accept_stat += accept_stat.lane(lane);
    report.mean_tree_depth += tree_depth.lane(lane);
    report.idle_share += calls.lane(lane);
    report.ebfmi.push_back((energy_jumps / (energy_squares - (square(energy_sum) / transitions))).lane(lane));
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
