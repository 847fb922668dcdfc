// A histogram as a plain value: bins of equal width, filled with counts or weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Bin i, from 0, holds `edge(i)` <= x < `edge(i + 1)`; the last holds `high` too.
class histogram_bins {
 public:
  static constexpr std::ptrdiff_t most_bins = 1 << 20;

  histogram_bins(double low, double high, std::ptrdiff_t bins = 20) : low_(low), high_(high) {
    detail::require(bins >= 1 && bins <= most_bins, "histogram: there must be from 1 to ", most_bins,
                    " bins, got ", bins);
    per_unit_ = static_cast<double>(bins) / (high - low);
    detail::require(per_unit_ > 0 && std::isfinite(per_unit_),
                    "histogram: the range must be finite, with low below high, got ", low, " to ", high);
    cells_.resize(static_cast<std::size_t>(bins) + 3);
  }

  void add(double value, double weight = 1) {
    detail::require(weight >= 0 && std::isfinite(weight),
                    "histogram: a weight must be finite and not negative, got ", weight);
    cells_[cell(value)] += weight;
  }

  /// Adds a histogram with the same bins.
  histogram_bins& operator+=(const histogram_bins& other) {
    detail::require(low_ == other.low_ && high_ == other.high_ && size() == other.size(),
                    "histogram: only histograms with the same bins can be merged");
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i] += other.cells_[i];
    return *this;
  }
  /// Multiplies every weight.
  histogram_bins& operator*=(double factor) {
    detail::require(factor >= 0 && std::isfinite(factor),
                    "histogram: a factor must be finite and not negative, got ", factor);
    for (double& each : cells_) each *= factor;
    return *this;
  }
  friend bool operator==(const histogram_bins&, const histogram_bins&) = default;

  [[nodiscard]] std::size_t size() const { return cells_.size() - 3; }
  [[nodiscard]] double width() const { return (high_ - low_) / static_cast<double>(size()); }
  [[nodiscard]] double edge(std::size_t i) const {
    return std::lerp(low_, high_, static_cast<double>(i) / static_cast<double>(size()));
  }
  [[nodiscard]] double centre(std::size_t bin) const { return edge(bin) + (width() / 2); }

  /// The count, or the sum of the weights.
  [[nodiscard]] double weight(std::size_t bin) const {
    detail::require(bin < size(), "histogram: there is no bin ", bin, " among ", size(), ", counted from 0");
    return cells_[bin];
  }
  [[nodiscard]] double underflow() const { return cells_[size()]; }
  [[nodiscard]] double overflow() const { return cells_[size() + 1]; }
  /// The weight of the values that were NaN.
  [[nodiscard]] double undefined() const { return cells_[size() + 2]; }
  /// Of everything added, in a bin or not.
  [[nodiscard]] double total() const {
    double sum = 0;
    for (const double each : cells_) sum += each;
    return sum;
  }

  /// Each bin's share of `total()` over its width, so that it compares with the true density even where the
  /// range cuts off tails. NaN while there is no weight.
  [[nodiscard]] std::vector<double> density() const {
    std::vector<double> heights(cells_.begin(), cells_.end() - 3);
    const double area = total() * width();
    for (double& each : heights) each /= area;
    return heights;
  }

  void serialize(auto& archive) { archive(low_, high_, per_unit_, cells_); }

  /// A line per bin: its range, its density and a bar. A template, so that it is compiled only if used.
  template <class Traits>
  friend std::ostream& operator<<(std::basic_ostream<char, Traits>& out, const histogram_bins& bins) {
    constexpr double longest_bar = 50;
    const std::vector<double> heights = bins.density();
    const double tallest = *std::max_element(heights.begin(), heights.end());
    const double span = std::max(std::abs(bins.low_), std::abs(bins.high_)) / bins.width();
    const int digits = std::clamp(static_cast<int>(std::log10(span)) + 3, 3, 17);
    for (std::size_t i = 0; i < bins.size(); ++i) {
      const auto bar =
          tallest > 0 ? static_cast<std::size_t>(std::lround(longest_bar * heights[i] / tallest)) : 0;
      out << detail::message(std::setprecision(digits), std::setw(digits + 6), bins.edge(i), " to ",
                             std::setw(digits + 6), bins.edge(i + 1), std::setprecision(3), std::setw(11),
                             heights[i], bar > 0 ? "  " : "", std::string(bar, '#'), "\n");
    }
    const auto outside = [&](const char* where, double weight) {
      if (weight > 0) out << detail::message(where, std::setprecision(3), 100 * weight / bins.total(), "%\n");
    };
    outside("below the range: ", bins.underflow());
    outside("above the range: ", bins.overflow());
    outside("NaN: ", bins.undefined());
    return out;
  }

 private:
  [[nodiscard]] std::size_t cell(double value) const {
    if (value >= low_ && value <= high_) [[likely]] {
      return std::min(static_cast<std::size_t>(static_cast<std::ptrdiff_t>((value - low_) * per_unit_)),
                      size() - 1);
    }
    return size() + (value < low_ ? 0 : 1) + (std::isnan(value) ? 1 : 0);
  }

  double low_, high_, per_unit_ = 0;
  std::vector<double> cells_;  // the bins, then the weights below them, above them, and of NaN
};

}  // namespace mixwell::inline MIXWELL_ABI
