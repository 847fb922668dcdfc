// Which rank moves which pack, from the time that each pack has been taking.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <numeric>
#include <vector>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// In even and in odd passes, since an ensemble moves its halves in turn and all ranks wait after each.
using pack_seconds = std::array<double, 2>;

/// The time for which the slowest rank keeps the others waiting.
[[nodiscard]] inline double makespan(const std::vector<std::size_t>& owners,
                                     const std::vector<pack_seconds>& costs, std::size_t ranks) {
  double total = 0;
  for (const std::size_t pass : {0U, 1U}) {
    std::vector<double> loads(ranks);
    for (std::size_t pack = 0; pack < costs.size(); ++pack) loads[owners[pack]] += costs[pack][pass];
    total += std::ranges::max(loads);
  }
  return total;
}

/// Each pack, longest first, goes to the rank with the least to do in its passes (Graham 1969). The present
/// owners stay unless that saves a twentieth.
[[nodiscard]] inline std::vector<std::size_t> balanced_owners(const std::vector<std::size_t>& present,
                                                              const std::vector<pack_seconds>& costs,
                                                              std::size_t ranks) {
  std::vector<std::size_t> order(costs.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, std::greater{}, [&](std::size_t pack) { return costs[pack][0] + costs[pack][1]; });
  std::vector<pack_seconds> loads(ranks);
  std::vector<std::size_t> owners(costs.size());
  for (const std::size_t pack : order) {
    const pack_seconds& cost = costs[pack];
    const auto clash = [&](const pack_seconds& load) { return (load[0] * cost[0]) + (load[1] * cost[1]); };
    const auto least = std::ranges::min_element(loads, {}, clash);
    *least = {(*least)[0] + cost[0], (*least)[1] + cost[1]};
    owners[pack] = static_cast<std::size_t>(least - loads.begin());
  }
  return makespan(owners, costs, ranks) < 0.95 * makespan(present, costs, ranks) ? owners : present;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
