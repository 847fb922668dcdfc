// The range of an axis, and the round numbers that mark it.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/io/plot/markup.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::drawing {

/// Whatever it is made from, its length is finite and can be divided.
class axis {
 public:
  axis(double low, double high, bool whole = false) : whole_(whole) {
    constexpr double largest = 1e307;
    low_ = low <= high ? std::clamp(low, -largest, largest) : 0;
    high_ = low <= high ? std::clamp(high, -largest, largest) : 0;
    const double size = std::max(-low_, high_);
    if (high_ - low_ > std::max(1e-13 * size, 1e-300)) return;
    const double margin = size > 1e-290 && !whole ? size / 20 : std::max(1.0, size / 20);
    low_ -= margin;
    high_ += margin;
  }

  /// From the least to the greatest finite draw.
  [[nodiscard]] static axis spanning(const draws_ref& draws) {
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (Eigen::Index chain = 0; chain < draws.cols(); ++chain) {
      for (Eigen::Index i = 0; i < draws.rows(); ++i) {
        if (!std::isfinite(draws(i, chain))) continue;
        low = std::min(low, draws(i, chain));
        high = std::max(high, draws(i, chain));
      }
    }
    return {low, high};
  }

  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }
  [[nodiscard]] axis padded() const { return {low_ - ((high_ - low_) / 25), high_ + ((high_ - low_) / 25)}; }
  /// From 0 to 1. What lies outside goes to the nearer end.
  [[nodiscard]] double share(double value) const {
    return std::clamp((value - low_) / (high_ - low_), 0.0, 1.0);
  }

  struct tick {
    double value;
    std::string label;
  };
  struct marks {
    std::vector<tick> ticks;
    std::string offset;  ///< to be added to every label, where they would otherwise be long and alike
  };

  /// At most about `most` multiples of 1, 2 or 5 times a power of ten.
  [[nodiscard]] marks marked(double most) const {
    const double least_step = std::max((high_ - low_) / std::max(most, 2.5), whole_ ? 1.0 : 0.0);
    const double power = std::pow(10.0, std::floor(std::log10(least_step)));
    double step = 10 * power;
    for (const double factor : {5, 2, 1}) step = factor * power >= least_step ? factor * power : step;
    const double first = std::ceil(low_ / step);
    const double origin = std::abs(first) > 1e4 ? std::round(first / 100) * 100 : 0;
    marks found{{}, origin == 0 ? "" : (origin > 0 ? "+" : "") + brief(origin * step, 15)};
    for (int i = 0; (first + i) * step <= high_; ++i)
      found.ticks.push_back({(first + i) * step, brief((first - origin + i) * step)});
    return found;
  }

 private:
  double low_, high_;
  bool whole_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::drawing
