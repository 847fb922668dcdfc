// Which states reach one another, and with what period.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include <mixwell/finite/graph.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// States in the order in which a depth-first search leaves them. It keeps its own stack, for long chains.
template <class Real>
[[nodiscard]] std::vector<Eigen::Index> finishing_order(const transition_graph<Real>& graph) {
  std::vector<Eigen::Index> finished;
  std::vector<Eigen::Index> path;
  std::vector<Eigen::Index> tried(graph.size(), -1);
  for (Eigen::Index root = 0; root < graph.size(); ++root) {
    const auto enter = [&](Eigen::Index state) {
      if (tried[state] >= 0) return;
      tried[state] = 0;
      path.push_back(state);
    };
    for (enter(root); !path.empty();) {
      const Eigen::Index state = path.back();
      if (tried[state] == std::ssize(graph.links(state))) {
        finished.push_back(state);
        path.pop_back();
      } else if (const link& next = graph.links(state)[tried[state]++]; next.out > 0) {
        enter(next.other);
      }
    }
  }
  return finished;
}

/// The sets of states that reach one another and nothing else, each in rising order (Kosaraju's algorithm).
template <class Real>
[[nodiscard]] std::vector<std::vector<Eigen::Index>> closed_classes(const transition_graph<Real>& graph) {
  const std::vector<Eigen::Index> finished = finishing_order(graph);
  std::vector<Eigen::Index> leader(graph.size(), -1);
  for (std::size_t i = finished.size(); i-- > 0;) {
    const Eigen::Index root = finished[i];
    if (leader[root] >= 0) continue;
    leader[root] = root;
    for (std::vector waiting{root}; !waiting.empty();) {
      const Eigen::Index state = waiting.back();
      waiting.pop_back();
      for (const link& each : graph.links(state)) {
        if (each.in == 0 || leader[each.other] >= 0) continue;
        leader[each.other] = root;
        waiting.push_back(each.other);
      }
    }
  }
  constexpr Eigen::Index unseen = -1;
  constexpr Eigen::Index open = -2;
  std::vector<Eigen::Index> place(graph.size(), unseen);
  graph.each_move([&](Eigen::Index from, Eigen::Index to, double /*p*/) {
    if (leader[from] != leader[to]) place[leader[from]] = open;
  });
  std::vector<std::vector<Eigen::Index>> classes;
  for (Eigen::Index state = 0; state < graph.size(); ++state) {
    Eigen::Index& own = place[leader[state]];
    if (own == unseen) {
      own = std::ssize(classes);
      classes.emplace_back();
    }
    if (own != open) classes[own].push_back(state);
  }
  return classes;
}

/// Calls `visit(from, link, first)` for each move of an irreducible chain, breadth first from state 0.
/// `first` says that the link's other state had not been reached before.
template <class Real>
void breadth_first(const transition_graph<Real>& graph, auto visit) {
  std::vector<char> reached(graph.size());
  std::vector<Eigen::Index> queue{0};
  reached[0] = 1;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const link& each : graph.links(queue[next])) {
      if (each.out == 0) continue;
      const bool first = std::exchange(reached[each.other], 1) == 0;
      if (first) queue.push_back(each.other);
      visit(queue[next], each, first);
    }
  }
}

/// Of an irreducible chain.
template <class Real>
[[nodiscard]] Eigen::Index period_of(const transition_graph<Real>& graph) {
  Eigen::Index period = graph.stay.maxCoeff() > 0 ? 1 : 0;
  std::vector<Eigen::Index> depth(graph.size());
  breadth_first(graph, [&](Eigen::Index from, const link& move, bool first) {
    if (first) depth[move.other] = depth[from] + 1;
    period = std::gcd(period, depth[from] + 1 - depth[move.other]);
  });
  return period;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
