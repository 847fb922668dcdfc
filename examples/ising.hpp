// The Ising model on an L x L torus, and three ways to sample it.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include <mixwell/mixwell.hpp>

namespace ising {

namespace mw = mixwell;

/// Onsager (1944): ln(1 + sqrt 2) / 2.
inline constexpr double critical = 0.4406867935097715;

template <class Spin, unsigned L>
struct lattice {
  static constexpr unsigned sites = L * L;
  std::array<Spin, sites> spin;

  lattice() { spin.fill(1); }

  static std::array<unsigned, 4> neighbours(unsigned i) {
    const unsigned row = i - i % L;
    return {row + (i + 1) % L, row + (i + L - 1) % L, (i + L) % sites, (i + sites - L) % sites};
  }
  [[nodiscard]] auto field(unsigned i) const {
    const auto [right, left, down, up] = neighbours(i);
    return (spin[right] + spin[left]) + (spin[down] + spin[up]);
  }
};

inline constexpr auto energy = [](const auto& s) {
  decltype(s.field(0)) sum = 0;
  for (unsigned i = 0; i < s.sites; ++i) sum += s.spin[i] * s.field(i);
  return -sum / 2;
};

/// Per site, and without its sign.
inline constexpr auto magnetisation = [](const auto& s) {
  decltype(s.field(0)) sum = 0;
  for (const auto& spin : s.spin) sum += spin;
  return mw::abs(sum * (1.0 / s.sites));
};

/// Metropolis, at a random site. With `select` in place of an `if` it serves lanes too.
inline constexpr auto flip = [](auto& s, auto& attempt) {
  const unsigned i = attempt.site(s.sites);
  const auto twice = 2 * s.spin[i];
  s.spin[i] -= mw::select(attempt.accepts(twice * s.field(i)), twice, 0);
};

/// Draws each spin in turn, given its neighbours.
inline constexpr auto heat_bath = [](auto& s, auto& attempt) {
  const auto i = attempt.index();
  const auto old = s.spin[i];
  const auto up = mw::inv_logit(2 * attempt.inverse_temperature() * s.field(i));
  s.spin[i] = mw::select(attempt.uniform() < up, 1, -1);
  return (old - s.spin[i]) * s.field(i);
};

/// Grows a cluster of like spins, and flips it (Wolff 1989).
inline auto wolff() {
  return [frontier = std::vector<unsigned>()](auto& s, mw::attempt& attempt) mutable {
    const double bond = 1 - std::exp(-2 * attempt.inverse_temperature());
    frontier = {attempt.site(s.sites)};
    const auto flipped = s.spin[frontier[0]] *= -1;
    while (!frontier.empty()) {
      const unsigned i = frontier.back();
      frontier.pop_back();
      for (const unsigned j : s.neighbours(i)) {
        if (s.spin[j] == flipped || attempt.uniform() > bond) continue;
        s.spin[j] = flipped;
        frontier.push_back(j);
      }
    }
  };
}

}  // namespace ising
