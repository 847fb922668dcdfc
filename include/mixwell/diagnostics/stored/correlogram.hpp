// Autocorrelations lag by lag, with the standard error that each cut-off implies.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Each vector is indexed by lag, from 0.
struct lag_table {
  Eigen::VectorXd correlation;
  Eigen::VectorXd
      cumulative;        ///< 1 + 2 (correlation[1] + ... + correlation[lag]): the autocorrelation time so far
  Eigen::VectorXd mcse;  ///< the standard error of the mean if later correlations are zero
  std::string_view reason;  ///< empty unless a number is NaN
};

namespace detail {

/// A table of `rows` lags, from the chains' mean autocovariances and the variance `between` their means, both
/// in squares of `unit`. Lags with no autocovariance are NaN.
template <class = if_used>
[[nodiscard]] lag_table tabulate_lags(const std::vector<double>& covariances, std::size_t rows,
                                      double between, double draws, double chains, double unit) {
  Eigen::VectorXd unknown(rows);
  std::fill_n(unknown.data(), rows, undefined);
  lag_table table{.correlation = unknown, .cumulative = unknown, .mcse = unknown, .reason = no_draws};
  if (covariances.empty()) {
    return table;
  }
  const double variance = covariances[0] + between;
  if (!(variance > 0 && std::isfinite(variance))) {
    table.reason = variance <= 0 ? all_the_same : not_finite;
    return table;
  }
  table.reason = covariances.size() < rows ? "a lag is as long as the chains: take more draws" : "";
  const double pooled = (covariances[0] + (between * (chains - 1) / chains)) / ((draws * chains) - 1);
  double time = -1;
  for (Eigen::Index lag = 0; lag < std::ssize(covariances); ++lag) {
    table.correlation[lag] = (covariances[static_cast<std::size_t>(lag)] + between) / variance;
    time += 2 * table.correlation[lag];
    table.cumulative[lag] = time;
    if (time > least_credible_time) {
      table.mcse[lag] = unit * std::sqrt(pooled * time);
    } else if (covariances.size() == rows) {
      table.reason = "where the cumulative correlation is not positive there is no standard error";
    }
  }
  return table;
}

}  // namespace detail

/// The autocorrelations up to `max_lag`, in n log n time. Chains that disagree stay correlated at every lag.
template <class = detail::if_used>
[[nodiscard]] lag_table correlogram(const draws_ref& draws, Eigen::Index max_lag) {
  detail::require(max_lag >= 0 && max_lag < draws.rows(),
                  "correlogram: the lag must be at least 0 and less than the ", draws.rows(),
                  " draws of a chain, got ", max_lag);
  const detail::chains_view view(draws);
  std::vector<double> covariances(static_cast<std::size_t>(max_lag) + 1, detail::undefined);
  if (!view.usable()) {
    return detail::tabulate_lags(view.size() > 0 ? covariances : std::vector<double>(), covariances.size(), 0,
                                 0, 0, 1);
  }
  detail::centred_chains chains;
  chains.load_whole(view, view.standardizer());
  for (std::size_t lag = 0; lag < covariances.size(); ++lag) {
    covariances[lag] = chains.autocovariance(lag);
  }
  return detail::tabulate_lags(covariances, covariances.size(), chains.between(),
                               static_cast<double>(view.length()), static_cast<double>(view.count()),
                               view.unit());
}

}  // namespace mixwell::inline MIXWELL_ABI
