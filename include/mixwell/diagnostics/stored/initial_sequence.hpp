// Geyer's (1992) initial sequence estimators, for reversible chains.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Three estimates, each no larger than the one before, of the number of draws times the variance of their
/// mean.
struct asymptotic_variances {
  double positive = detail::undefined;
  double monotone = detail::undefined;
  double convex = detail::undefined;
  std::string_view reason;  ///< empty unless a number is NaN
};

namespace detail {

/// The sum of the greatest convex sequence that nowhere exceeds `y`: the lower hull of the points (i, y[i]).
template <class = if_used>
[[nodiscard]] double convex_minorant_sum(const std::vector<double>& y) {
  const auto slope = [&](std::size_t i, std::size_t j) { return (y[j] - y[i]) / static_cast<double>(j - i); };
  std::vector<std::size_t> hull;
  for (std::size_t i = 0; i < y.size(); ++i) {
    while (hull.size() > 1 && slope(hull[hull.size() - 2], hull.back()) >= slope(hull.back(), i)) {
      hull.pop_back();
    }
    hull.push_back(i);
  }
  double sum = (y.front() + y.back()) / 2;
  for (std::size_t k = 1; k < hull.size(); ++k) {
    sum += static_cast<double>(hull[k] - hull[k - 1]) * (y[hull[k - 1]] + y[hull[k]]) / 2;
  }
  return sum;
}

}  // namespace detail

/// Sums autocovariances in pairs of lags up to the first negative pair. Disagreement between chains counts.
template <class = detail::if_used>
[[nodiscard]] asymptotic_variances initial_sequence(const draws_ref& draws) {
  const detail::chains_view view(draws);
  if (!view.usable() || view.length() < 4) {
    return {.reason =
                view.usable() ? "too few draws: two pairs of lags need 4 per chain" : view.why_unusable()};
  }
  if (!view.varies()) {
    return {.positive = 0, .monotone = 0, .convex = 0, .reason = {}};
  }
  detail::centred_chains chains;
  const double between = chains.load_whole(view, view.standardizer()).between();
  std::vector<double> falling;
  double positive = 0;
  double monotone = 0;
  for (std::size_t lag = 0; lag + 1 < view.length(); lag += 2) {
    const double pair = chains.autocovariance(lag) + chains.autocovariance(lag + 1) + 2 * between;
    falling.push_back(std::max(0.0, falling.empty() ? pair : std::min(pair, falling.back())));
    if (pair < 0) {
      break;
    }
    positive += pair;
    monotone += falling.back();
  }

  asymptotic_variances result;
  const double variance = chains.autocovariance(0) + between;
  const auto finish = [&](double sum_of_pairs) {
    const double estimate = 2 * sum_of_pairs - variance;
    if (estimate > detail::least_credible_time * variance) {
      return estimate * view.unit() * view.unit();
    }
    result.reason = "the autocovariances do not sum to a positive number: run the chains for longer";
    return detail::undefined;
  };
  result.positive = finish(positive);
  result.monotone = finish(monotone);
  result.convex = finish(detail::convex_minorant_sum(falling));
  return result;
}

}  // namespace mixwell::inline MIXWELL_ABI
