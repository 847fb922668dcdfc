// Effective sample sizes over split chains (Vehtari et al. 2021).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/sorted_draws.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Shorter half chains leave no pair of lags to sum.
[[nodiscard]] inline bool enough_for_ess(const chains_view& draws) {
  return draws.usable() && draws.length() >= 12;
}

/// Geyer's initial monotone sequence, on correlations that count disagreement between chains.
[[nodiscard, gnu::noinline]] inline double ess_if_independent(centred_chains& chains) {
  const double within = chains.within();
  const double variance = chains.autocovariance(0) + chains.between();
  if (variance == 0) {
    return undefined;
  }
  const auto correlation = [&](std::size_t lag) {
    return 1 - (within - chains.autocovariance(lag)) / variance;
  };
  double even = 1;
  double pair = even + correlation(1);
  double smallest_pair = pair;
  double time = -1;
  for (std::size_t lag = 2; lag + 3 < chains.length() && pair > 0; lag += 2) {
    smallest_pair = std::min(smallest_pair, pair);
    time += 2 * smallest_pair;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  // Ending on an even lag, and the cap, both steady the estimate for antithetic chains.
  time += pair >= 0 || even > 0 ? even : 0;
  return chains.size() / std::max(time, 1 / std::log10(chains.size()));
}

/// Of half chains. Walkers may be correlated with each other at any lag, but the sums over whole ensembles
/// are independent chains, and give the error of the same mean. Those sums hide walkers that never change
/// places, so the walkers have their say too. `chains` must be loaded again afterwards.
[[nodiscard, gnu::noinline]] inline double ess_of(centred_chains& chains) {
  const double apart = ess_if_independent(chains);
  if (!chains.has_fellow_walkers()) return apart;
  const double walker_size = chains.size();
  const double walker_variance = chains.pooled_variance();
  chains.sum_ensembles();
  const double members = walker_size / chains.size();
  const double together =
      ess_if_independent(chains) * members * members * walker_variance / chains.pooled_variance();
  return together < apart ? together : apart;
}

[[nodiscard]] inline double ess_of_mean(const chains_view& draws, centred_chains& chains) {
  return ess_of(chains.load_halves(draws, draws.standardizer()));
}

/// The ESS of the share of draws at or below `bound`.
[[nodiscard, gnu::noinline]] inline double ess_below(double bound, const chains_view& draws,
                                                     centred_chains& chains) {
  return ess_of(chains.load_halves(draws, [bound](double x) { return x <= bound ? 1.0 : 0.0; }));
}

[[nodiscard]] inline double ess_of_tails(double q05, double q95, const chains_view& draws,
                                         centred_chains& chains) {
  const double lower = ess_below(q05, draws, chains);
  const double upper = ess_below(q95, draws, chains);
  return std::isnan(upper) ? upper : std::min(lower, upper);
}

/// Gives squared deviations from the mean, in the unit of the draws.
[[nodiscard]] inline auto squared_deviation(const chains_view& draws, centred_chains& chains) {
  const auto standardize = draws.standardizer();
  return [standardize, mean = chains.load_whole(draws, standardize).mean()](double x) {
    const double deviation = standardize(x) - mean;
    return deviation * deviation;
  };
}

}  // namespace detail

/// The ESS of the normal scores of the ranks: how well the centre is explored, whatever the tails.
[[nodiscard]] inline double ess_bulk(const draws_ref& draws) {
  const detail::chains_view view(draws);
  detail::centred_chains chains;
  return detail::enough_for_ess(view)
             ? detail::ess_of(detail::sorted_draws().sort(view, chains.get_workspace()).load_scores(chains))
             : detail::undefined;
}

/// The smaller of the ESS for the 5% and the 95% quantile. NaN if the latter is the largest draw.
[[nodiscard]] inline double ess_tail(const draws_ref& draws) {
  const detail::chains_view view(draws);
  if (!detail::enough_for_ess(view)) {
    return detail::undefined;
  }
  detail::sorted_draws sorted;
  detail::centred_chains chains;
  sorted.sort(view, chains.get_workspace());
  return detail::ess_of_tails(sorted.quantile(0.05), sorted.quantile(0.95), view, chains);
}

/// The number of independent draws that would estimate the mean as well.
[[nodiscard]] inline double ess_mean(const draws_ref& draws) {
  const detail::chains_view view(draws);
  detail::centred_chains chains;
  return detail::enough_for_ess(view) ? detail::ess_of_mean(view, chains) : detail::undefined;
}

/// `ess_mean`, under the name that goes with `rhat_basic`.
[[nodiscard]] inline double ess_basic(const draws_ref& draws) { return ess_mean(draws); }

/// The ESS of the squared deviations from the mean.
[[nodiscard]] inline double ess_sd(const draws_ref& draws) {
  const detail::chains_view view(draws);
  detail::centred_chains chains;
  return detail::enough_for_ess(view)
             ? detail::ess_of(chains.load_halves(view, detail::squared_deviation(view, chains)))
             : detail::undefined;
}

}  // namespace mixwell::inline MIXWELL_ABI
