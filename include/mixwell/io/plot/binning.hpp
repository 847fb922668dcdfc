// Chooses a histogram's bins from the draws.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <mixwell/diagnostics/histogram_bins.hpp>
#include <mixwell/io/plot/axis.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::drawing {

/// Calls `visit(draw, weight)`. Empty `weights` are all 1.
void for_each_weighted(const draws_ref& draws, const draws_ref& weights, const auto& visit) {
  for (Eigen::Index chain = 0; chain < draws.cols(); ++chain) {
    for (Eigen::Index i = 0; i < draws.rows(); ++i)
      visit(draws(i, chain), weights.size() > 0 ? weights(i, chain) : 1.0);
  }
}

/// Spans the middle 99% of the weight and up to a quarter more on either side, so that a heavy tail does not
/// squeeze the rest into one bar. Whole numbers get bins of whole width.
[[nodiscard]] inline histogram_bins binned(const draws_ref& draws, const draws_ref& weights) {
  require(draws.size() > 0, "there are no draws to plot");
  require(weights.size() == 0 || (weights.rows() == draws.rows() && weights.cols() == draws.cols()),
          "histogram: there are ", draws.rows(), " by ", draws.cols(), " draws, but ", weights.rows(), " by ",
          weights.cols(), " weights");
  double total = 0;
  bool whole = true;
  for_each_weighted(draws, weights, [&](double value, double weight) {
    total += weight;
    whole = whole && (!std::isfinite(value) || (value == std::floor(value) && std::abs(value) < 1e12));
  });
  require(total > 0 && std::isfinite(total), "histogram: the weights must have a positive, finite sum, got ",
          total);

  // A systematic resample gives weighted quantiles with no sort of all the draws.
  constexpr std::size_t resampled = 10'007;
  std::vector<double> sample;
  double owed = 0.5;
  double squares = 0;
  for_each_weighted(draws, weights, [&](double value, double weight) {
    require(weight >= 0, "histogram: a weight must not be negative, got ", weight);
    squares += (weight / total) * (weight / total);
    for (owed += std::min(1.0, weight / total) * resampled; owed >= 1; --owed) {
      if (std::isfinite(value)) sample.push_back(value);
    }
  });
  std::ranges::sort(sample);
  axis range = axis::spanning(draws);
  if (!sample.empty()) {
    const double low = sample[sample.size() / 200];
    const double high = sample[sample.size() - 1 - (sample.size() / 200)];
    const double more = (high - low) / 4;
    if (low < high) range = {std::max(range.low(), low - more), std::min(range.high(), high + more)};
  }

  // The draws of a positive quantity stop just short of the zero that the axis should show.
  if (range.low() > 0 && range.low() < range.high() / 1000) range = {0, range.high()};
  double count = std::clamp(std::round(2.5 * std::cbrt(1 / squares)), 8.0, 60.0);
  if (whole) {
    const double low = std::ceil(range.low());
    const double values = std::max(1.0, std::floor(range.high()) - low + 1);
    const double width = std::ceil(values / std::max(count, 30.0));
    count = std::ceil(values / width);
    range = {low - 0.5, low - 0.5 + (count * width)};
  }
  histogram_bins bins(range.low(), range.high(), static_cast<std::ptrdiff_t>(count));
  for_each_weighted(draws, weights, [&](double value, double weight) { bins.add(value, weight); });
  return bins;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::drawing
