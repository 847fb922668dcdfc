// The gap and the asymptotic variance of a reversible chain, through the symmetric matrix S similar to it.
// A chain that mixes fast tends to fill in under elimination but needs few products with S, and the reverse.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <random>
#include <utility>

#include <mixwell/finite/elimination.hpp>
#include <mixwell/finite/lanczos.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The state in which `elimination` should end.
template <class Real>
[[nodiscard]] Eigen::Index likeliest(const vector<Real>& stationary) {
  Eigen::Index state = 0;
  stationary.maxCoeff(&state);
  return state;
}

/// For an irreducible chain in detailed balance with `stationary`.
template <class Real>
class reversible_chain {
 public:
  reversible_chain(const transition_graph<Real>& graph, const vector<Real>& stationary)
      : graph_(&graph), root_(stationary.cwiseSqrt()) {}

  /// 1 - max |λ|.
  [[nodiscard]] double absolute_gap() const {
    if (graph_->size() == 1) return 1;
    const double gap = gap_below_one();
    // No eigenvalue is below -1 plus twice the least chance of staying (Gershgorin).
    if (gap <= 2 * graph_->stay.minCoeff()) return gap;
    // The chain that also flips a bit at every step has the eigenvalues λ and -λ.
    const Eigen::Index n = graph_->size();
    transition_graph<Real> flipping(2 * n);
    graph_->each_move([&](Eigen::Index from, Eigen::Index to, double p) {
      flipping.add(from, to + n, p);
      flipping.add(from + n, to, p);
    });
    flipping.tidy();
    return reversible_chain(flipping, root_.cwiseAbs2().replicate(2, 1) / 2).gap_below_one();
  }

  /// The mean of h (I - P)⁻¹ h for h of mean zero, by Gauss quadrature; nothing where elimination is better.
  [[nodiscard]] std::optional<double> inverse_form(const vector<Real>& h) const {
    const vector<Real> start = root_.cwiseProduct(h);
    const auto found = by_products(start, [](const tridiagonal<Real>& before, const tridiagonal<Real>& now) {
      return std::abs(before.first_pivot(0) - now.first_pivot(0)) <= 1e-12 * now.first_pivot(0);
    });
    if (!found) return std::nullopt;
    return start.squaredNorm() / found->first_pivot(0);
  }

 private:
  /// 1 - λ₂.
  [[nodiscard]] double gap_below_one() const {
    std::mt19937_64 bits(1);
    vector<Real> start(root_.size());
    for (Real& each : start) each = std::ldexp(static_cast<double>(bits()), -64) - 0.5;
    const auto agree_to = [](double absolute, double relative) {
      return [=](const tridiagonal<Real>& before, const tridiagonal<Real>& now) {
        const double top = now.largest_eigenvalue();
        return top - before.largest_eigenvalue() <= absolute + (relative * top);
      };
    };
    if (const auto found = by_products(start, agree_to(1e-13, 0))) return -found->largest_eigenvalue();

    // The largest eigenvalue of the inverse has a small relative error, however small the gap.
    elimination<Real> inverse(*graph_, likeliest(root_));
    inverse.symmetrize();
    const auto solve = [&](const vector<Real>& x) {
      vector<Real> solved = inverse.solve(x);
      solved -= root_.dot(solved) * root_;
      return solved;
    };
    const auto found = lanczos<Real>(solve, start, root_, 1 << 16, agree_to(0, 1e-11));
    if (!found) refuse("finite_chain: the spectral gap is below 1e-150, or its iteration does not settle");
    return 1 / found->largest_eigenvalue();
  }

  /// S - I as a tridiagonal matrix, unless the chain is small or this would be slow or inaccurate.
  [[nodiscard]] std::optional<tridiagonal<Real>> by_products(const vector<Real>& start, auto settled) const {
    constexpr Eigen::Index always_eliminated = 500;
    constexpr double least_gap = 1e-7;
    // A tree has two links for each state. With few more, elimination leaves few states that are hard.
    const auto beyond_tree = static_cast<Eigen::Index>(graph_->link_count()) - (2 * graph_->size());
    if (std::min(graph_->size(), beyond_tree) <= always_eliminated) return std::nullopt;
    const auto apply = [&](const vector<Real>& x) {
      vector<Real> y = vector<Real>::Zero(x.size());
      for (Eigen::Index i = 0; i < x.size(); ++i) {
        for (const link& each : graph_->links(i))
          y[i] += (std::sqrt(each.out * each.in) * x[each.other]) - (each.out * x[i]);
      }
      return y;
    };
    auto found = lanczos<Real>(apply, start, root_, 1024, settled);
    if (found && -found->largest_eigenvalue() < least_gap) return std::nullopt;
    return found;
  }

  const transition_graph<Real>* graph_;
  vector<Real> root_;  // of the stationary distribution: the eigenvector of S for the eigenvalue 1
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
