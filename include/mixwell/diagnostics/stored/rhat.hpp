// R-hat: how much wider all chains together are than each alone (Vehtari et al. 2021).
#pragma once

#include <cmath>
#include <cstddef>

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/sorted_draws.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Each half of a chain needs a variance.
[[nodiscard]] inline bool enough_for_rhat(const chains_view& draws) {
  return draws.usable() && draws.length() >= 4;
}

/// NaN for a constant; infinite for chains that rest at different values.
[[nodiscard]] inline double rhat_of(const centred_chains& chains) {
  return std::sqrt(1 - 1 / static_cast<double>(chains.length()) + chains.between() / chains.within());
}

/// The larger of the bulk and the folded R-hat. It leaves the bulk scores in `chains`. Two equally common
/// values are equally far from the median: only the bulk R-hat is defined then, and fmax takes it.
[[nodiscard]] inline double compute_rank_rhat(double median, sorted_draws& sorted, centred_chains& chains) {
  const double folded = rhat_of(sorted.load_folded_scores(median, chains));
  return std::fmax(rhat_of(sorted.load_scores(chains)), folded);
}

}  // namespace detail

/// Rank-normalised split R-hat: the larger of those for location and for scale. Above 1.01, do not trust the
/// draws.
[[nodiscard]] inline double rhat(const draws_ref& draws) {
  const detail::chains_view view(draws);
  if (!detail::enough_for_rhat(view)) {
    return detail::undefined;
  }
  detail::sorted_draws sorted;
  detail::centred_chains chains;
  return detail::compute_rank_rhat(sorted.sort(view).quantile(0.5), sorted, chains);
}

/// Split R-hat of the draws themselves, which sees only differences in mean and needs a finite variance.
[[nodiscard]] inline double rhat_basic(const draws_ref& draws) {
  const detail::chains_view view(draws);
  return detail::enough_for_rhat(view)
             ? detail::rhat_of(detail::centred_chains().load_halves(view, view.standardizer()))
             : detail::undefined;
}

/// Nested R-hat, for many short chains (Margossian et al. 2024). Each `group_size` consecutive chains form
/// a group, and should share a starting point. One draw per chain is enough.
[[nodiscard]] inline double rhat_nested(const draws_ref& draws, Eigen::Index group_size) {
  detail::require(group_size > 0 && draws.cols() % group_size == 0 && draws.cols() > group_size,
                  "rhat_nested: ", draws.cols(), " chains do not make two or more groups of ", group_size);
  const detail::chains_view view(draws);
  const auto members = static_cast<std::size_t>(group_size);
  if (!view.usable() || view.length() * members < 2) {
    return detail::undefined;
  }
  detail::centred_chains chains;
  chains.load_whole(view, view.standardizer());
  detail::centred_chains groups;
  groups.load(
      members, view.count() / members, [&](std::size_t g) { return &chains.means()[g * members]; },
      [](double mean) { return mean; });
  const double inside = (members > 1 ? groups.within() : 0) + (view.length() > 1 ? chains.within() : 0);
  return std::sqrt(1 + groups.between() / inside);
}

}  // namespace mixwell::inline MIXWELL_ABI
