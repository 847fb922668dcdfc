// The standard error of the mean from the spread of the means of batches.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>

namespace mixwell::inline MIXWELL_ABI {

enum class batching : std::uint8_t {
  plain,        ///< batches side by side; draws left over at the end of a chain are dropped
  overlapping,  ///< a batch starts at every draw, which cuts the estimate's variance by a third
  lugsail,  ///< 2 v(b) - v(b / 3), which offsets the low bias of v(b) (Vats and Flegal 2022); at least v(b)
};

struct batch_options {
  Eigen::Index length = 0;  ///< draws in a batch; 0 chooses from the autocorrelation time
  batching method = batching::lugsail;
};

struct batch_estimate {
  double mcse = detail::undefined;
  double ess = detail::undefined;
  Eigen::Index length = 0;
  Eigen::Index batches = 0;  ///< how many fit side by side, in all chains
  bool too_short =
      true;  ///< under 32 batches, or batches under 5 autocorrelation times: `mcse` is unreliable
  std::string_view reason;  ///< empty unless a number is NaN
};

namespace detail {

/// A batch length, given or chosen, and whether it can be trusted.
struct batch_plan {
  static constexpr std::size_t wanted_batches = 32;
  std::size_t length;
  std::size_t batches;
  bool too_short;

  /// `effective` is the ESS of the mean, or NaN. A chosen length is a multiple of `unit`. There must be
  /// draws.
  batch_plan(std::size_t draws, std::size_t chains, std::size_t given, double effective, std::size_t unit = 1)
      : length(given) {
    const double wanted_length = 5 * static_cast<double>(draws * chains) / effective;
    if (given == 0) {
      const std::size_t longest = draws / unit / ((wanted_batches + chains - 1) / chains);
      const double ideal = std::fmax(wanted_length, std::sqrt(static_cast<double>(draws)));
      const auto units = static_cast<std::size_t>(std::ceil(ideal / static_cast<double>(unit)));
      length = unit * std::max<std::size_t>(1, std::min(units, longest));
    }
    batches = draws / length * chains;
    too_short = batches < wanted_batches || !(static_cast<double>(length) >= wanted_length);
  }

  /// With the error still to be filled in, unless it has a reason.
  [[nodiscard]] batch_estimate estimate() const {
    return {.length = static_cast<Eigen::Index>(length),
            .batches = static_cast<Eigen::Index>(batches),
            .too_short = too_short,
            .reason = batches < 2 ? "too few draws for two batches of this length" : ""};
  }
};

inline constexpr std::string_view equal_batches = "every batch has the same mean";

/// From v(b) and v(b / 3).
[[nodiscard]] inline double lugsail_variance(double whole, double third) {
  return std::max(whole, (2 * whole) - third);
}

/// The standardised means of batches of `length` that start every `step` draws, chain after chain.
[[nodiscard]] inline std::vector<double> means_of_batches(const chains_view& draws, std::size_t length,
                                                          std::size_t step) {
  const auto standardize = draws.standardizer();
  std::vector<double> totals(draws.length() + 1);
  std::vector<double> means;
  for (std::size_t c = 0; c < draws.count(); ++c) {
    for (std::size_t i = 0; i < draws.length(); ++i) {
      totals[i + 1] = totals[i] + standardize(draws.chain(c)[i]);
    }
    for (std::size_t i = 0; i + length <= draws.length(); i += step) {
      means.push_back((totals[i + length] - totals[i]) / static_cast<double>(length));
    }
  }
  return means;
}

/// v(b): the batch length times the variance of the batch means about the mean of all chains.
[[nodiscard]] inline double batch_variance(const chains_view& draws, std::size_t length, bool overlapping) {
  const std::vector<double> means = means_of_batches(draws, length, overlapping ? 1 : length);
  centred_chains spread;
  spread.load(means.size(), 1, [&](std::size_t) { return means.data(); }, [](double mean) { return mean; });
  const auto b = static_cast<double>(length);
  if (!overlapping) {
    return b * spread.within();
  }
  const double offset = spread.mean() - centred_chains().load_whole(draws, draws.standardizer()).mean();
  return b * (spread.autocovariance(0) + offset * offset) / (1 - b / static_cast<double>(draws.size()));
}

}  // namespace detail

/// The standard error of the mean by batch means. No batch spans two chains; their disagreement counts.
[[nodiscard]] inline batch_estimate batch_error(const draws_ref& draws, batch_options given = {}) {
  detail::require(given.length >= 0, "batch_error: the batch length must not be negative, got ",
                  given.length);
  const detail::chains_view view(draws);
  if (!view.usable()) {
    return {.reason = view.why_unusable()};
  }
  const detail::batch_plan plan(view.length(), view.count(), static_cast<std::size_t>(given.length),
                                ess_mean(draws));
  batch_estimate result = plan.estimate();
  if (given.length == 0 && !detail::enough_for_ess(view)) {
    result.reason = "too few draws: choosing a batch length needs 12 per chain";
  }
  if (!result.reason.empty()) {
    return result;
  }
  const bool overlapping = given.method == batching::overlapping;
  double variance = detail::batch_variance(view, plan.length, overlapping);
  if (given.method == batching::lugsail && plan.length >= 3) {
    variance = detail::lugsail_variance(variance, detail::batch_variance(view, plan.length / 3, false));
  }
  variance /= static_cast<double>(overlapping ? view.size() : plan.batches * plan.length);
  result.mcse = view.unit() * std::sqrt(variance);
  if (variance > 0) {
    result.ess = detail::centred_chains().load_whole(view, view.standardizer()).pooled_variance() / variance;
  } else {
    result.reason = view.varies() ? detail::equal_batches : detail::all_the_same;
  }
  return result;
}

}  // namespace mixwell::inline MIXWELL_ABI
