// Monte Carlo standard errors (Vehtari et al. 2021).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <mixwell/core/error.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>
#include <mixwell/diagnostics/stored/sorted_draws.hpp>
#include <mixwell/simd/tail_areas.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// By bisection, to 2^-50.
template <class = if_used>
[[nodiscard]] double beta_quantile(double a, double b, double p) {
  double x = 0.5;
  for (int bit = 2; bit <= 50; ++bit)
    x += std::ldexp(beta_tails(x, 1 - x, a, b).lower < std::log(p) ? 1.0 : -1.0, -bit);
  return x;
}

[[nodiscard]] inline double error_of_mean(const draws_ref& draws, std::size_t ensembles) {
  const chains_view view(draws);
  if (!enough_for_ess(view)) {
    return undefined;
  }
  centred_chains chains(ensembles);
  const double variance = chains.load_whole(view, view.standardizer()).pooled_variance();
  return view.unit() * std::sqrt(variance / ess_of_mean(view, chains));
}

}  // namespace detail

/// The standard error of the mean of all draws, allowing for autocorrelation and for chains that disagree.
[[nodiscard]] inline double mcse_mean(const draws_ref& draws) { return detail::error_of_mean(draws, 0); }

/// The standard error of the standard deviation, by the delta method. It needs a finite fourth moment.
[[nodiscard]] inline double mcse_sd(const draws_ref& draws) {
  const detail::chains_view view(draws);
  if (!detail::enough_for_ess(view)) {
    return detail::undefined;
  }
  detail::centred_chains chains;
  const auto square = detail::squared_deviation(view, chains);
  const double variance = chains.load_whole(view, square).mean();
  const double spread = chains.pooled_variance() * (1 - 1 / chains.size());
  return view.unit() * std::sqrt(spread / detail::ess_of(chains.load_halves(view, square)) / variance) / 2;
}

namespace detail {

/// Half the width of the interval for the quantile at `p` that leaves out `tail` on each side.
template <class = if_used>
[[nodiscard]] double quantile_half_range(const draws_ref& draws, double p, double tail,
                                         std::size_t ensembles = 0) {
  require(p > 0 && p < 1, "a quantile's probability must be strictly between 0 and 1, got ", p);
  const chains_view view(draws);
  if (!enough_for_ess(view)) {
    return undefined;
  }
  sorted_draws sorted;
  centred_chains chains(ensembles);
  const double effective = ess_below(sorted.sort(view).quantile(p), view, chains);
  if (std::isnan(effective)) {
    return undefined;
  }
  // The share of the target below the estimate has a beta posterior. Its central range is mapped to draws.
  const auto share = [&](double level) {
    return beta_quantile(effective * p + 1, effective * (1 - p) + 1, level);
  };
  const auto size = static_cast<double>(view.size());
  const auto draw = [&](double rank) {
    return sorted.neighbours(static_cast<std::size_t>(std::clamp(rank, 1.0, size)) - 1).first;
  };
  return draw(std::ceil(size * share(1 - tail))) / 2 - draw(std::floor(size * share(tail))) / 2;
}

}  // namespace detail

/// The standard error of the quantile at `p` in (0, 1). NaN if that quantile is the largest draw.
template <class = detail::if_used>
[[nodiscard]] double mcse_quantile(const draws_ref& draws, double p) {
  constexpr double one_sigma_tail = 0.1586553;
  return detail::quantile_half_range(draws, p, one_sigma_tail);
}

}  // namespace mixwell::inline MIXWELL_ABI
