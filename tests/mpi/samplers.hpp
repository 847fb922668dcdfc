// The few sampler types that the tests over ranks share, and ways to compare their fits.
#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <sstream>
#include <string>
#include <tuple>

#include <mixwell/io/store.hpp>
#include <mixwell/mpi.hpp>

#include "ising.hpp"

namespace mixwell::test {

using hook = std::function<void()>;

/// A prior of doubles, and a likelihood that returns a quantity. Each calls its hook.
inline auto hooked_target(
    const hook& in_likelihood = [] {}, const hook& in_prior = [] {}, double weight = 1) {
  return density(
      [=](double x, double s) {
        return in_prior(), normal(0, 3).log_density(x) + exponential(1).log_density(s);
      },
      [=](double x, double s) { return in_likelihood(), std::tuple{-2 * weight * square(x - s), x * s}; },
      real("x"), positive("s"), derived("product"));
}

inline auto in_lanes(const hook& in_density = [] {}, double weight = 1) {
  return density([=](auto x, auto s) { return in_density(), -square(x - s) - (weight * s); }, real("x"),
                 positive("s"));
}

using lattice = ising::lattice<std::int8_t, 4>;

inline auto tempered_spins(
    const std::function<void(double)>& in_move = [](double /*beta*/) {}, const hook& in_start = [] {},
    double weight = 1) {
  const auto start = [=](generator& /*random*/) { return in_start(), lattice{}; };
  const auto flip = [=](lattice& state, attempt& move) {
    in_move(move.inverse_temperature());
    ising::flip(state, move);
  };
  const auto energy = [=](const auto& state) { return weight * ising::energy(state); };
  return sampler{custom_state(start, inverse_temperature(0.5), total_energy(energy)),
                 tempering{moves(4, flip), {.inverse_temperatures = {1, 0.5, 0.25, 0}, .keep_every = 1}}};
}

/// Single calls, from many packs.
inline auto stored_calls(
    const std::filesystem::path& path, const options& given, const mpi& ranks,
    const hook& in_likelihood = [] {}) {
  const tempering kernel{random_walk{}, {.rungs = 4}};
  return sampler{hooked_target(in_likelihood), kernel, store{path, {.draws_per_chunk = 64}}}.run(given,
                                                                                                 ranks);
}

/// Whole packs.
inline auto stored_packs(
    const std::filesystem::path& path, const options& given, const mpi& ranks,
    const hook& in_density = [] {}) {
  return sample(in_lanes(in_density), given, store{path, {.draws_per_chunk = 64}}, ranks, moments{});
}

/// The summary as it prints.
inline std::string printed(const auto& fit) {
  std::ostringstream text;
  text << fit.summary();
  return text.str();
}

inline bool same(const auto& one, const auto& other) {
  bool alike = one.record().draws == other.record().draws && printed(one) == printed(other);
  for (std::size_t i = 0; alike && i < one.quantities().size(); ++i)
    alike = one.draws(one.quantities().label(i)) == other.draws(one.quantities().label(i));
  return alike;
}

}  // namespace mixwell::test
