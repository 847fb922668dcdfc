// A Markov chain given by its transition matrix, and all that follows from that exactly.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <mixwell/finite/powers.hpp>
#include <mixwell/finite/reversible.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Checks a vector with a number for each state.
template <class Real>
void require_by_state(const vector<Real>& values, Eigen::Index size, const char* what) {
  require(values.size() == size, what, " has ", values.size(), " elements, but there are ", size, " states");
  require(values.allFinite(), what, " has an element that is NaN or infinite");
}

template <class Real>
void require_weights(const vector<Real>& weights, Eigen::Index size, const char* what) {
  require_by_state(weights, size, what);
  require(weights.minCoeff() >= 0, what, " has the negative element ", weights.minCoeff());
  require(weights.maxCoeff() > 0, what, " is all zero");
}

}  // namespace detail

/// States count from 0. Nothing is cached beyond the classes, so a chain may be read from several threads.
template <class Real = double>
class basic_finite_chain {
  using graph = detail::transition_graph<Real>;

 public:
  /// From a dense or sparse Eigen matrix, whose element (i, j) is the probability of a move from i to j.
  template <class Matrix>
  explicit basic_finite_chain(const Eigen::EigenBase<Matrix>& transitions)
      : basic_finite_chain(graph(transitions.derived().eval(), "the transition matrix")) {}
  explicit basic_finite_chain(graph moves)
      : graph_(std::move(moves)), classes_(detail::closed_classes(graph_)) {}

  [[nodiscard]] Eigen::Index size() const { return graph_.size(); }

  /// The transition matrix, dense or as an `Eigen::SparseMatrix`.
  template <class Matrix = matrix<Real>>
  [[nodiscard]] Matrix transitions() const {
    if constexpr (std::derived_from<Matrix, Eigen::DenseBase<Matrix>>) {
      return graph_.dense();
    } else {
      Matrix sparse(size(), size());
      std::vector<int> room(size());
      for (Eigen::Index i = 0; i < size(); ++i) room[i] = static_cast<int>(graph_.links(i).size()) + 1;
      sparse.reserve(room);
      graph_.each_move([&](Eigen::Index from, Eigen::Index to, double p) { sparse.insert(from, to) = p; });
      sparse.makeCompressed();
      return sparse;
    }
  }

  /// A draw of the state that follows.
  template <class Generator>
  [[nodiscard]] Eigen::Index step(Eigen::Index state, Generator& random) const {
    double mark = random.uniform();
    Eigen::Index last = checked(state);
    for (const detail::link& each : graph_.links(state)) {
      if (each.out > 0) last = each.other;
      mark -= each.out;
      if (mark < 0) return last;
    }
    return graph_.stay[state] > 0 ? state : last;
  }

  /// The distribution after so many steps, from a state or from a distribution.
  [[nodiscard]] vector<Real> after(std::int64_t steps, Eigen::Index start) const {
    return after(steps, vector<Real>::Unit(size(), checked(start)));
  }
  [[nodiscard]] vector<Real> after(std::int64_t steps, const vector<Real>& start) const {
    detail::require(steps >= 0, "the number of steps must not be negative, got ", steps);
    detail::require_weights(start, size(), "the starting distribution");
    detail::require(std::abs(start.sum() - 1) <= 1e-9, "the starting distribution adds up to ", start.sum(),
                    ", not 1");
    return detail::advanced(graph_, start, steps);
  }

  /// The sets of states that the chain never leaves, and in which every state reaches every other.
  [[nodiscard]] std::vector<std::vector<Eigen::Index>> closed_classes() const { return classes_; }
  [[nodiscard]] bool irreducible() const { return std::ssize(classes_[0]) == size(); }

  /// The least common multiple of the closed classes' periods: 1 exactly if every start settles down.
  [[nodiscard]] Eigen::Index period() const {
    Eigen::Index period = 1;
    for (const auto& states : classes_) {
      const Eigen::Index own = detail::period_of(graph_.within(states));
      detail::require(period / std::gcd(period, own) <= PTRDIFF_MAX / own, "the period overflows an integer");
      period = std::lcm(period, own);
    }
    return period;
  }

  /// Whether detailed balance holds, to rounding, for every stationary distribution.
  [[nodiscard]] bool reversible() const {
    return std::all_of(classes_.begin(), classes_.end(), [&](const auto& states) {
      return detail::balanced_distribution(graph_.within(states)).has_value();
    });
  }

  /// The largest |πᵢ Pᵢⱼ - πⱼ Pⱼᵢ|, for π in proportion to the weights.
  [[nodiscard]] double imbalance(const vector<Real>& weights) const {
    detail::require_weights(weights, size(), "the vector of weights");
    const vector<Real> scaled = weights / weights.maxCoeff();
    double largest = 0;
    for (Eigen::Index i = 0; i < size(); ++i) {
      for (const detail::link& each : graph_.links(i))
        largest = std::fmax(largest, (scaled[i] * each.out) - (scaled[each.other] * each.in));
    }
    return largest / scaled.sum();
  }

  /// Each element has a small relative error. Throws if there is more than one closed class.
  [[nodiscard]] vector<Real> stationary() const {
    const vector<Real> inside = recurrent().stationary;
    vector<Real> all = vector<Real>::Zero(size());
    for (Eigen::Index i = 0; i < inside.size(); ++i) all[classes_[0][i]] = inside[i];
    return all;
  }

  /// 1 - |λ| for the second largest eigenvalue by modulus: 0 for a periodic chain or several closed classes.
  [[nodiscard]] double spectral_gap() const {
    if (classes_.size() > 1 || period() > 1) return 0;
    if (irreducible()) {
      if (const auto balanced = detail::balanced_distribution(graph_))
        return detail::reversible_chain<Real>(graph_, *balanced).absolute_gap();
    }
    return detail::gap_by_squaring(graph_, stationary());
  }

  /// The limit of n times the variance of the mean of n values of f, which has an element for each state.
  [[nodiscard]] double asymptotic_variance(const vector<Real>& f) const {
    detail::require_by_state(f, size(), "the function");
    const auto [moves, pi, balanced] = recurrent();
    const Eigen::Index mode = detail::likeliest(pi);
    vector<Real> h(pi.size());
    for (Eigen::Index i = 0; i < h.size(); ++i) h[i] = f[classes_[0][i]] - f[classes_[0][mode]];
    h.array() -= pi.dot(h);
    const vector<Real> weighted = pi.cwiseProduct(h);
    if (weighted.dot(h) == 0) return 0;
    std::optional<double> form;
    if (balanced) form = detail::reversible_chain<Real>(moves, pi).inverse_form(h);
    if (!form) form = weighted.dot(detail::elimination<Real>(moves, mode).solve(h));
    detail::require(std::isfinite(*form), "the asymptotic variance is too large for a double");
    return std::fmax(0, (2 * *form) - weighted.dot(h));
  }

 private:
  struct recurrent_part {
    graph moves;
    vector<Real> stationary;
    bool balanced;
  };

  [[nodiscard]] Eigen::Index checked(Eigen::Index state) const {
    detail::require(state >= 0 && state < size(), "there is no state ", state, " among ", size(),
                    ", counted from 0");
    return state;
  }

  [[nodiscard]] recurrent_part recurrent() const {
    if (classes_.size() > 1) {
      detail::refuse("the chain is reducible, with no single stationary distribution: states ",
                     classes_[0][0], " and ", classes_[1][0], " never reach each other");
    }
    graph moves = graph_.within(classes_[0]);
    const std::optional<vector<Real>> balanced = detail::balanced_distribution(moves);
    vector<Real> pi = balanced ? *balanced : detail::elimination<Real>(moves, 0).stationary();
    return {std::move(moves), std::move(pi), balanced.has_value()};
  }

  graph graph_;
  std::vector<std::vector<Eigen::Index>> classes_;
};

using finite_chain = basic_finite_chain<>;

}  // namespace mixwell::inline MIXWELL_ABI
