// A number with its error bar, and the limits within which that can be trusted.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>
#include <string_view>

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/statistics.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Both are from Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).
inline constexpr double rhat_limit = 1.01;
inline constexpr double least_trusted_ess = 400;
/// An error bar also needs effective draws in the tail that it concerns: as many as 400 have in 5%.
inline constexpr double least_trusted_tail = least_trusted_ess / 20;

/// The ESS by which a quantity is judged. A discrete one may have no tails to speak of.
[[nodiscard]] inline double judged_ess(const statistics& row) {
  return row.discrete || row.tail_unmeasured || row.ess_bulk < row.ess_tail ? row.ess_bulk : row.ess_tail;
}

/// Why a standard error that rests on `effective` draws of `row` is not to be trusted, if it is not.
[[nodiscard]] inline std::string_view doubt_of(double effective, const statistics& row) {
  if (effective < least_trusted_ess) return "too short: with an ESS below 400 the error is itself uncertain";
  const bool agree = row.rhat < rhat_limit && (row.discrete || row.stuck_chains.empty());
  return agree ? "" : "the chains, or their halves, disagree: run longer";
}

/// Whether `row` is of zeros and ones, known by its variance, and seldom one of them. Its ESS can be large
/// while its error rests on a few visits.
[[nodiscard]] inline bool is_rare_event(double effective, const statistics& row) {
  const double binary_variance = row.mean * (1 - row.mean);
  return row.discrete && std::abs((row.sd * row.sd) - binary_variance) < 0.01 * binary_variance &&
         effective * std::min(row.mean, 1 - row.mean) < least_trusted_tail;
}

/// `value` to the digit at which `error` begins, and one more.
[[nodiscard, gnu::cold]] inline std::string rounded(double value, double error) {
  if (std::isnan(value)) return "-";
  if (!std::isfinite(value) || !(error > 0 && std::isfinite(error))) return message(value);
  const int last = static_cast<int>(std::floor(std::log10(error))) - 1;
  if (last >= -7 && std::abs(value) < 1e10)
    return message(&std::fixed, std::setprecision(std::max(0, -last)), value);
  const int first = value == 0 ? last : static_cast<int>(std::floor(std::log10(std::abs(value))));
  return message(&std::scientific, std::setprecision(std::clamp(first - last, 0, 16)), value);
}

/// A number of `row`, to the digit at which the row's Monte Carlo error begins, and one more.
[[nodiscard]] inline std::string rounded(double value, const statistics& row) {
  return rounded(value, row.mcse_mean > 0 ? std::min(row.mcse_mean, row.sd / 10) : row.sd / 100);
}

}  // namespace detail

/// An expectation, or a function of several, from Markov chains.
struct chain_estimate {
  double value = detail::undefined;
  double mcse = detail::undefined;  ///< allows for autocorrelation, and for chains that disagree
  double ess = detail::undefined;   ///< of the mean; of several means, the least
  double rhat = detail::undefined;
  std::string_view reason;  ///< why a number is NaN or `mcse` is not to be trusted; otherwise empty

  [[nodiscard]] bool reliable() const { return reason.empty(); }

  friend std::ostream& operator<<(std::ostream& out, const chain_estimate& shown) {
    out << detail::rounded(shown.value, shown.mcse) << " +/- " << detail::rounded(shown.mcse, shown.mcse);
    return shown.reliable() ? out : out << " (" << shown.reason << ')';
  }
};

/// The mean of a row of the summary.
[[nodiscard]] inline chain_estimate mean_estimate(const statistics& row) {
  const double ratio = row.sd / row.mcse_mean;
  chain_estimate mean{row.mean, row.mcse_mean, ratio * ratio, row.rhat, {}};
  if (std::isnan(row.mcse_mean)) {
    mean.reason = row.reason.empty() ? "no diagnostic of this sampler gives an error: add ess{}" : row.reason;
  } else {
    mean.reason = detail::doubt_of(std::min(mean.ess, row.ess_bulk), row);
    if (mean.reliable() && detail::is_rare_event(mean.ess, row))
      mean.reason = "too short: the rarer outcome has fewer than 20 effective draws";
    if (mean.reliable() && row.heavy_tailed)
      mean.reason = "the tail is so heavy that there may be no mean or variance";
  }
  return mean;
}

}  // namespace mixwell::inline MIXWELL_ABI
