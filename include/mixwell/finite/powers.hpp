// Powers of a transition matrix: the distribution after many steps, and the rate at which it settles.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <mixwell/finite/graph.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline constexpr Eigen::Index most_squared_states = 2000;

/// Rows are scaled to add up to 1 again, because their rounding errors would double each time.
template <class Real>
void square_transitions(matrix<Real>& p) {
  p = p * p;
  const vector<Real> sums = p.rowwise().sum();
  p.array().colwise() /= sums.array();
}

/// By a step at a time, or by repeated squaring where that is cheaper.
template <class Real>
[[nodiscard]] vector<Real> advanced(const transition_graph<Real>& graph, vector<Real> shares,
                                    std::int64_t steps) {
  const auto n = static_cast<double>(graph.size());
  const auto t = static_cast<double>(steps);
  vector<Real> next(shares.size());
  // A dense product does about ten terms in the time of one link.
  if (graph.size() <= 2 * most_squared_states &&
      n * n * ((n / 10) + 1) * std::log2(t + 2) < t * (n + static_cast<double>(graph.link_count()))) {
    for (matrix<Real> power = graph.dense(); steps > 0; steps /= 2) {
      for (Eigen::Index j = 0; steps % 2 == 1 && j < next.size(); ++j) next[j] = power.col(j).dot(shares);
      if (steps % 2 == 1) shares.swap(next);
      if (steps > 1) square_transitions(power);
    }
  }
  for (; steps > 0; --steps) {
    for (Eigen::Index j = 0; j < next.size(); ++j) {
      double inflow = graph.stay[j] * shares[j];
      for (const link& each : graph.links(j)) inflow += each.in * shares[each.other];
      next[j] = inflow;
    }
    shares.swap(next);
  }
  return shares / shares.sum();
}

/// How often P must be squared to bring every start within 1/4 of stationarity, in total variation.
template <class Real>
[[nodiscard]] int doublings_to_mix(matrix<Real> power, const vector<Real>& stationary) {
  int doublings = 0;
  for (; (power.rowwise() - stationary.transpose()).cwiseAbs().rowwise().sum().maxCoeff() > 0.5;
       ++doublings) {
    require(doublings < 1000, "finite_chain: the spectral gap is too small for a double");
    square_transitions(power);
  }
  return doublings;
}

/// 1 - max |λ| for any aperiodic chain with one stationary distribution, as the rate at which the norm of
/// Pᵗ - 1π falls (Gelfand's formula). Unlike an eigensolver it finds a tiny gap to many digits, because P is
/// squared without subtraction until shortly before it mixes.
template <class Real>
[[nodiscard]] double gap_by_squaring(const transition_graph<Real>& graph, const vector<Real>& stationary) {
  require(graph.size() <= most_squared_states,
          "finite_chain: the spectral gap of a chain that is not both "
          "reversible and irreducible is limited to ",
          most_squared_states, " states, got ", graph.size());
  matrix<Real> power = graph.dense();
  const int doublings = std::max(0, doublings_to_mix(power, stationary) - 10);
  for (int k = 0; k < doublings; ++k) square_transitions(power);
  power.rowwise() -= stationary.transpose();
  double log_radius = 0;
  for (int k = 0; k < 56; ++k) {
    const double norm = power.norm();
    if (norm == 0) return 1;
    log_radius += std::ldexp(std::log(norm), -k);
    power /= norm;
    power = power * power;
  }
  return std::fmax(0, -std::expm1(std::ldexp(log_radius, -doublings)));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
