// Constraints: maps from the whole real line onto a parameter's range, with their Jacobians and inverses.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <numbers>
#include <span>
#include <string>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/exp_log.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// How a parameter's `size` values follow from `free_size(size)` unconstrained numbers. `constrain` returns
/// the log of the Jacobian's determinant. `contains` is false on a bound and for NaN. For gradients,
/// `pull_back(free, values, by_values, by_free)` applies the chain rule and adds the log Jacobian's gradient.
/// One that ties its elements together says `joint = true`.
template <class C>
concept constraint =
    requires(const C& c, std::span<const lanes<1>> from, std::span<lanes<1>> to, std::size_t n) {
      { C::free_size(n) } -> std::same_as<std::size_t>;
      { c.constrain(from, to) } -> std::same_as<lanes<1>>;
      c.unconstrain(from, to);
      { c.contains(from) } -> std::same_as<lanes<1>::mask>;
      { c.describe(n) } -> std::same_as<std::string>;  // the range of element n
    };

template <class C>
concept joint_constraint = constraint<C> && C::joint;

/// One whose values are whole numbers says `discrete = true`, and has `lowest` and `highest`.
template <class C>
concept discrete_constraint = constraint<C> && C::discrete;

namespace detail {

// A range constrains one number. `to_value` adds the log of its derivative to `log_jacobian`, and `pull_back`
// turns a density's slope by the value into the slope, with that term, by the free number.

struct real_line {
  template <number T>
  static T to_value(const T& free, T& /*log_jacobian*/) {
    return free;
  }
  template <number T>
  static T to_free(const T& value) {
    return value;
  }
  template <number T>
  static T pull_back(const T& /*free*/, const T& /*value*/, const T& slope) {
    return slope;
  }
  template <lane_number T>
  static auto contains(const T& /*value*/) {
    return typename T::mask(true);
  }
  static std::string describe() { return "finite"; }
};

struct positive_line {
  template <number T>
  static T to_value(const T& free, T& log_jacobian) {
    log_jacobian += free;
    return exp(free);
  }
  template <number T>
  static T to_free(const T& value) {
    return log(value);
  }
  template <number T>
  static T pull_back(const T& /*free*/, const T& value, const T& slope) {
    return fma(slope, value, 1);
  }
  template <lane_number T>
  static auto contains(const T& value) {
    return (value > 0) & (value < infinity);
  }
  static std::string describe() { return "positive"; }
};

/// An open interval. Either end may be infinite.
class interval {
 public:
  interval(const std::string& name, double low, double high)
      : low_(low),
        high_(high),
        half_((high / 2) - (low / 2)),
        log_width_(std::log(half_) + std::numbers::ln2) {
    require(low < high, name, ": the lower bound must be below the upper, got ", low, " and ", high);
  }

  template <number T>
  T to_value(const T& free, T& log_jacobian) const {
    if (low_ == -infinity && high_ == infinity) return free;
    const bool one_sided = low_ == -infinity || high_ == infinity;
    const T grown = exp(one_sided ? free : -abs(free));
    if (one_sided) {
      log_jacobian += free;
      return high_ == infinity ? low_ + grown : high_ - grown;
    }
    log_jacobian += log_width_ - abs(free) - (2 * log(1 + grown));
    // The logistic map, measured from the nearest of the two ends and the middle so that no digits are lost:
    // bounds of ±1e300 still resolve values near 1.
    const T from_end = half_ * (2 * grown / (1 + grown));
    const T squared = free * free;
    const T from_middle = half_ * (free * (0.5 - (squared * (1. / 24 - (squared * (1. / 240))))));
    return select(abs(free) < 1e-3, middle() + from_middle,
                  select(free > 0, high_ - from_end, low_ + from_end));
  }

  template <number T>
  [[nodiscard]] T to_free(const T& value) const {
    if (low_ == -infinity && high_ == infinity) return value;
    const bool one_sided = low_ == -infinity || high_ == infinity;
    if (one_sided) return log(high_ == infinity ? value - low_ : high_ - value);
    const auto upper = value > middle();
    const T distance = log1p(2 * (abs(value - middle()) / select(upper, high_ - value, value - low_)));
    return select(upper, distance, -distance);
  }

  template <number T>
  [[nodiscard]] T pull_back(const T& free, const T& /*value*/, const T& slope) const {
    if (low_ == -infinity && high_ == infinity) return slope;
    if (low_ == -infinity || high_ == infinity) return fma(high_ == infinity ? slope : -slope, exp(free), 1);
    const T grown = exp(-abs(free));
    const T share = 1 / (1 + grown);
    return share * fma(slope, half_ * (2 * grown * share), select(free > 0, grown - 1, 1 - grown));
  }

  template <lane_number T>
  [[nodiscard]] auto contains(const T& value) const {
    return (value > low_) & (value < high_);
  }
  [[nodiscard]] std::string describe() const { return message("strictly between ", low_, " and ", high_); }

 private:
  [[nodiscard]] double middle() const { return (low_ / 2) + (high_ / 2); }

  double low_, high_, half_, log_width_;
};

/// Applies one range to every element, or, given a vector of ranges, one to each.
template <class Ranges>
struct elementwise {
  Ranges ranges;

  static constexpr std::size_t free_size(std::size_t size) { return size; }

  template <number T>
  [[nodiscard]] T constrain(std::span<const T> free, std::span<T> values) const {
    T log_jacobian = 0;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = range(i).to_value(free[i], log_jacobian);
    return log_jacobian;
  }
  template <number T>
  void unconstrain(std::span<const T> values, std::span<T> free) const {
    for (std::size_t i = 0; i < values.size(); ++i) free[i] = range(i).to_free(values[i]);
  }
  template <number T>
  void pull_back(std::span<const T> free, std::span<const T> values, std::span<const T> by_values,
                 std::span<T> by_free) const {
    for (std::size_t i = 0; i < free.size(); ++i)
      by_free[i] = range(i).pull_back(free[i], values[i], by_values[i]);
  }
  template <lane_number T>
  [[nodiscard]] auto contains(std::span<const T> values) const {
    typename T::mask inside(true);
    for (std::size_t i = 0; i < values.size(); ++i) inside &= range(i).contains(values[i]);
    return inside;
  }
  [[nodiscard]] std::string describe(std::size_t element) const { return range(element).describe(); }

  [[nodiscard]] const auto& range([[maybe_unused]] std::size_t element) const {
    if constexpr (std::ranges::range<Ranges>) {
      return ranges[element];
    } else {
      return ranges;
    }
  }
};

}  // namespace detail

}  // namespace mixwell::inline MIXWELL_ABI
