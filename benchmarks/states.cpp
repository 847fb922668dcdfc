// Custom states, through the public sampler, against hand-written loops that make the same moves.
// Both sides keep the mean and variance of one observable after each sweep, on one core.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include <mixwell/mixwell.hpp>

#include "hard_disks.hpp"
#include "ising.hpp"
#include "support/hand_written.hpp"
#include "support/race.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;

namespace {

constexpr int chains = 8;

/// `sweep(state, random)` returns the observable.
template <class State>
bench::rival loop(const std::string& name, std::int64_t moves, std::int64_t sweeps, auto sweep) {
  return {name, static_cast<double>(chains * moves * sweeps), [=] {
            std::array<double, 2> sums{};
            for (int chain = 0; chain < chains; ++chain) {
              State state;
              hand_written::generator random(chain);
              for (std::int64_t i = 0; i < sweeps; ++i) {
                const double value = sweep(state, random);
                sums = {sums[0] + value, sums[1] + value * value};
              }
            }
            benchmark::DoNotOptimize(sums);
          }};
}

bench::rival library(const std::string& name, const auto& target, auto move, std::int64_t moves,
                     std::int64_t sweeps) {
  const mw::sampler sampler{target, mw::moves(moves, move), mw::moments{}};
  return {name, static_cast<double>(chains * moves * sweeps), [=] {
            const auto fit =
                sampler.run({.chains = chains, .warmup = 0, .draws = sweeps, .seed = 1, .threads = 1});
            benchmark::DoNotOptimize(fit.template get<mw::moments>().variance().sum());
          }};
}

template <class Spin, unsigned L>
struct counted_lattice : ising::lattice<Spin, L> {
  int energy = -2 * static_cast<int>(L * L);
};

/// One random word gives both the site and the test, which is a look-up in a table of integers.
template <bool BranchFree, class Spin, unsigned L>
bench::rival expert_ising(const std::string& name, std::int64_t sweeps) {
  std::array<std::uint64_t, 9> threshold{};
  for (int k = -4; k <= 4; ++k) threshold[k + 4] = 0x1p32 * std::min(1.0, std::exp(-2 * ising::critical * k));
  return loop<counted_lattice<Spin, L>>(name, L * L, sweeps, [threshold](auto& s, auto& shared) {
    auto random = shared;
    int energy = s.energy;
    for (unsigned move = 0; move < L * L; ++move) {
      const std::uint64_t word = random.next();
      const unsigned i = word % (L * L);
      const Spin spin = s.spin[i];
      const int alignment = spin * s.field(i);
      const bool accepted = word >> 32 < threshold[alignment + 4];
      if constexpr (BranchFree) {
        const int mask = -static_cast<int>(accepted);
        s.spin[i] = static_cast<Spin>(spin ^ (mask & -2));
        energy += 2 * alignment & mask;
      } else if (accepted) {
        s.spin[i] = static_cast<Spin>(-spin);
        energy += 2 * alignment;
      }
    }
    shared = random;
    return s.energy = energy;
  });
}

template <unsigned L>
void compare_ising(bench::table& table) {
  constexpr std::int64_t sweeps = 500'000 / (L * L);
  const mw::total_energy energy(ising::energy);
  const mw::inverse_temperature beta(ising::critical);
  auto ns = bench::race({
      expert_ising<false, std::int8_t, L>("branching", sweeps),
      expert_ising<true, std::int8_t, L>("bytes", sweeps),
      expert_ising<true, int, L>("ints", sweeps),
      library("whole", mw::custom_state(ising::lattice<std::int8_t, L>{}, energy, beta), ising::flip, L * L,
              sweeps),
      library("lanes", mw::lane_state(ising::lattice<double, L>{}, energy, beta), ising::flip, L * L, sweeps),
  });
  const double expert = std::min({ns["branching"], ns["bytes"], ns["ints"]});
  const std::string label = "Ising, " + std::to_string(L) + " x " + std::to_string(L);
  table.add(label, {expert, ns["whole"], expert / ns["whole"]});
  table.add(label + ", a lattice per lane", {expert, ns["lanes"], expert / ns["lanes"]});
}

/// The observable is a coordinate, since the pressure would take most of the time on both sides.
void compare_disks(bench::table& table) {
  using hard_disks::box;
  constexpr std::uint32_t reach = hard_disks::reach + 1;
  constexpr std::int64_t sweeps = 300;
  const auto sweep = [](box& b, hand_written::generator& random) {
    for (unsigned move = 0; move < box::disks; ++move) {
      const unsigned i = (random.next() >> 32) * box::disks >> 32;
      const std::uint64_t word = random.next();
      // Odd steps, so that they are symmetric about zero.
      const std::uint32_t x = b.x[i] + (word % (2 * reach) | 1) - reach;
      const std::uint32_t y = b.y[i] + ((word >> 32) % (2 * reach) | 1) - reach;
      if (b.fits(i, x, y)) {
        b.x[i] = x;
        b.y[i] = y;
      }
    }
    return b.x[0];
  };
  const auto target = mw::custom_state(box{}, mw::observable("x", [](const box& b) { return b.x[0]; }));
  auto ns = bench::race({loop<box>("expert", box::disks, sweeps, sweep),
                         library("library", target, hard_disks::displace, box::disks, sweeps)});
  table.add("224 hard disks", {ns["expert"], ns["library"], ns["expert"] / ns["library"]});
}

}  // namespace

int main() {
  bench::table table("Per attempted move", {"expert, ns", "mixwell, ns", "times the expert's speed"});
  compare_ising<16>(table);
  compare_ising<64>(table);
  compare_disks(table);
}
