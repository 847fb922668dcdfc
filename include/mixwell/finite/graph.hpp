// A transition matrix as a graph, whose size follows the number of non-zeros.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Both states hold a link if either can move to the other.
struct link {
  Eigen::Index other;
  double out;  ///< the probability of moving there
  double in;   ///< the probability of moving here from there

  friend bool operator<(const link& a, const link& b) { return a.other < b.other; }
  void operator+=(const link& parallel) {
    out += parallel.out;
    in += parallel.in;
  }
};

/// Like all of `finite/`, it is a template so that only programs that use it compile it.
template <class Real>
class transition_graph {
 public:
  /// The probability of staying, by state.
  vector<Real> stay;

  explicit transition_graph(Eigen::Index size) : stay(vector<Real>::Zero(size)), links_(stay.size()) {}

  /// From a dense or sparse matrix whose rows add up to 1. `what` names it in errors.
  template <class Matrix>
  transition_graph(const Matrix& given, const char* what) : transition_graph(given.rows()) {
    require(given.rows() == given.cols() && given.rows() > 0, what, " must be square and not empty, got ",
            given.rows(), " by ", given.cols());
    vector<Real> sums = stay;
    each_entry(given, [&](Eigen::Index from, Eigen::Index to, double p) {
      require(p >= 0 && p < infinity, what, " has ", p, " in row ", from, ", column ", to,
              ", which is no probability");
      sums[from] += p;
    });
    for (Eigen::Index i = 0; i < size(); ++i) {
      require(std::abs(sums[i] - 1) <= 1e-9, std::setprecision(12), "row ", i, " of ", what, " adds up to ",
              sums[i], ", not 1; row i holds the probabilities of moving from state i, counted from 0");
    }
    each_entry(given, [&](Eigen::Index from, Eigen::Index to, double p) { add(from, to, p / sums[from]); });
    tidy();
  }

  [[nodiscard]] Eigen::Index size() const { return stay.size(); }
  /// In the order of the other state.
  [[nodiscard]] std::vector<link>& links(Eigen::Index state) { return links_[state]; }
  [[nodiscard]] const std::vector<link>& links(Eigen::Index state) const { return links_[state]; }
  [[nodiscard]] std::size_t link_count() const {
    std::size_t count = 0;
    for (const std::vector<link>& own : links_) count += own.size();
    return count;
  }

  /// Call `tidy` after the last.
  void add(Eigen::Index from, Eigen::Index to, double probability) {
    if (from == to) {
      stay[from] += probability;
    } else if (probability > 0) {
      links(from).push_back({to, probability, 0});
      links(to).push_back({from, 0, probability});
    }
  }

  void tidy() {
    for (std::vector<link>& own : links_) {
      std::sort(own.begin(), own.end());
      std::vector<link> joined;
      for (const link& each : own) {
        if (joined.empty() || joined.back().other != each.other) joined.push_back({each.other, 0, 0});
        joined.back() += each;
      }
      own = joined;
      own.shrink_to_fit();
    }
  }

  /// Calls `visit(from, to, probability)` for each probability above zero.
  void each_move(auto visit) const {
    for (Eigen::Index from = 0; from < size(); ++from) {
      if (stay[from] > 0) visit(from, from, stay[from]);
      for (const link& each : links(from)) {
        if (each.out > 0) visit(from, each.other, each.out);
      }
    }
  }

  /// The chain on these states, given in rising order, which it must never leave.
  [[nodiscard]] transition_graph within(const std::vector<Eigen::Index>& states) const {
    transition_graph part(std::ssize(states));
    for (Eigen::Index i = 0; i < part.size(); ++i) {
      part.stay[i] = stay[states[i]];
      for (const link& each : links(states[i])) {
        const auto found = std::lower_bound(states.begin(), states.end(), each.other);
        if (found != states.end() && *found == each.other)
          part.links(i).push_back({found - states.begin(), each.out, each.in});
      }
    }
    return part;
  }

  [[nodiscard]] matrix<Real> dense() const {
    matrix<Real> all = matrix<Real>::Zero(size(), size());
    each_move([&](Eigen::Index from, Eigen::Index to, double p) { all(from, to) = p; });
    return all;
  }

 private:
  template <class Matrix>
  static void each_entry(const Matrix& given, auto visit) {
    for (Eigen::Index outer = 0; outer < given.outerSize(); ++outer) {
      for (Eigen::InnerIterator<Matrix> entry(given, outer); entry; ++entry)
        visit(entry.row(), entry.col(), static_cast<double>(entry.value()));
    }
  }

  std::vector<std::vector<link>> links_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
