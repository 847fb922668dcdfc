// Gaussian elimination without subtraction (Grassmann, Taksar and Heyman 1985). Each pivot is the sum of the
// probabilities of leaving, never 1 minus that of staying, so a nearly reducible chain loses no digits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include <mixwell/finite/weights.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Removes the states of an irreducible chain one by one, and leads the paths through each around it. The one
/// with the fewest links goes first, which keeps a sparse chain sparse; what is left at last is dense.
template <class Real>
class elimination {
 public:
  /// `last` is the state that remains.
  elimination(transition_graph<Real> graph, Eigen::Index last)
      : graph_(std::move(graph)), pivots_(vector<Real>::Zero(graph_.size())), last_(last) {
    remove_dense(remove_sparse());
  }

  [[nodiscard]] vector<Real> stationary() const {
    std::vector<wide_weight> weights(graph_.size());
    weights[last_] = wide_weight(1);
    for (std::size_t i = order_.size(); i-- > 0;) {
      const Eigen::Index state = order_[i];
      wide_weight inflow;
      for (const link& each : graph_.links(state)) inflow += weights[each.other] * wide_weight(each.in);
      weights[state] = inflow / wide_weight(pivots_[state]);
    }
    return normalized<Real>(weights);
  }

  /// The g with (I - P) g = h that is 0 in the last state, for h of mean zero. That state should be a likely
  /// one: rounding errors grow with the time it takes to get there.
  [[nodiscard]] vector<Real> solve(vector<Real> h) const {
    for (const Eigen::Index state : order_) {
      for (const link& each : graph_.links(state)) h[each.other] += each.in / pivots_[state] * h[state];
    }
    h[last_] = 0;
    for (std::size_t i = order_.size(); i-- > 0;) {
      const Eigen::Index state = order_[i];
      for (const link& each : graph_.links(state)) h[state] += each.out * h[each.other];
      h[state] /= pivots_[state];
    }
    return h;
  }

  /// For a reversible chain: from now on `solve` is for the symmetric matrix that is similar to P.
  void symmetrize() {
    for (const Eigen::Index state : order_) {
      for (link& each : graph_.links(state)) each.out = each.in = std::sqrt(each.out) * std::sqrt(each.in);
    }
  }

 private:
  static constexpr std::size_t most_new_links = 20'000'000;
  static constexpr std::size_t most_dense_states = 5000;

  static void require_room(bool ok) {
    require(ok,
            "finite_chain: this chain is too large and too interconnected for exact elimination, which "
            "stops at ",
            most_dense_states, " densely linked states or ", most_new_links, " added links");
  }

  /// The state's links now lead only to states that are removed later.
  void record(Eigen::Index state) {
    for (const link& each : graph_.links(state)) pivots_[state] += each.out;
    require(pivots_[state] > 0,
            "finite_chain: the chance of a passage between some states is too small for a double");
    order_.push_back(state);
  }

  [[nodiscard]] bool removed(Eigen::Index state) const { return pivots_[state] > 0; }
  void drop_removed(std::vector<link>& links) const {
    std::erase_if(links, [&](const link& each) { return removed(each.other); });
  }

  /// Returns the states left, with the last one first.
  std::vector<Eigen::Index> remove_sparse() {
    using candidate = std::pair<std::size_t, Eigen::Index>;
    std::priority_queue<candidate, std::vector<candidate>, std::greater<>> fewest;
    std::vector<std::size_t> degrees(graph_.size());
    const auto offer = [&](Eigen::Index state, std::size_t degree) {
      if (state != last_) fewest.emplace(degrees[state] = degree, state);
    };
    for (Eigen::Index state = 0; state < graph_.size(); ++state) offer(state, graph_.links(state).size());
    for (std::size_t added = 0; !fewest.empty();) {
      const auto [degree, state] = fewest.top();
      fewest.pop();
      if (removed(state) || degree != degrees[state]) continue;
      // Dense arithmetic is so much faster that it wins on a matrix that is one eighth full.
      if (degree > 8 && 8 * degree > graph_.size() - order_.size()) break;
      drop_removed(graph_.links(state));
      record(state);
      for (const link& neighbour : graph_.links(state)) {
        const std::size_t fresh = bypass(state, neighbour);
        offer(neighbour.other, degrees[neighbour.other] + fresh - 1);
        added += fresh;
      }
      require_room(added <= most_new_links);
    }
    std::vector<Eigen::Index> left{last_};
    for (Eigen::Index state = 0; state < graph_.size(); ++state) {
      if (state != last_ && !removed(state)) left.push_back(state);
    }
    return left;
  }

  /// Links a neighbour of a removed state to all its others, and returns the number of new links. Links to
  /// removed states linger, or a hub would be rewritten for each of its neighbours.
  std::size_t bypass(Eigen::Index state, const link& neighbour) {
    auto& own = graph_.links(neighbour.other);
    const double onward = neighbour.out / pivots_[state];
    fresh_.clear();
    auto next = own.begin();
    for (const link& beyond : graph_.links(state)) {
      if (beyond.other == neighbour.other) continue;
      const link path{beyond.other, neighbour.in * (beyond.out / pivots_[state]), beyond.in * onward};
      if (next != own.end() && *next < beyond) next = std::lower_bound(next, own.end(), beyond);
      if (next == own.end() || beyond < *next) {
        fresh_.push_back(path);
      } else {
        *next++ += path;
      }
    }
    if (fresh_.empty()) return 0;
    drop_removed(own);
    merged_.resize(own.size() + fresh_.size());
    std::merge(own.begin(), own.end(), fresh_.begin(), fresh_.end(), merged_.begin());
    own = merged_;
    return fresh_.size();
  }

  void remove_dense(const std::vector<Eigen::Index>& states) {
    require_room(states.size() <= most_dense_states);
    const Eigen::Index size = std::ssize(states);
    std::vector<Eigen::Index> place(graph_.size());
    for (Eigen::Index i = 0; i < size; ++i) place[states[i]] = i;
    matrix<Real> p = matrix<Real>::Zero(size, size);
    for (Eigen::Index i = 0; i < size; ++i) {
      drop_removed(graph_.links(states[i]));
      for (const link& each : std::exchange(graph_.links(states[i]), {})) p(i, place[each.other]) = each.out;
    }
    // A panel of states is removed from the rest at once, by a matrix product.
    constexpr Eigen::Index panel = 32;
    for (Eigen::Index end = size; end > 1; end -= panel) {
      const Eigen::Index begin = std::max<Eigen::Index>(1, end - panel);
      for (Eigen::Index k = end - 1; k >= begin; --k) {
        std::vector<link>& own = graph_.links(states[k]);
        own.reserve(k);
        for (Eigen::Index j = 0; j < k; ++j) own.push_back({states[j], p(k, j), p(j, k)});
        record(states[k]);
        for (Eigen::Index j = 0; j < k; ++j) {
          const double onward = p(k, j) /= pivots_[states[k]];
          for (Eigen::Index i = j < begin ? begin : 0; i < k; ++i) p(i, j) += p(i, k) * onward;
        }
      }
      p.topLeftCorner(begin, begin).noalias() +=
          p.block(0, begin, begin, end - begin) * p.block(begin, 0, end - begin, begin);
    }
  }

  transition_graph<Real> graph_;
  vector<Real> pivots_;  // 0 until a state is removed
  std::vector<Eigen::Index> order_;
  std::vector<link> fresh_, merged_;  // scratch for `bypass`
  Eigen::Index last_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
