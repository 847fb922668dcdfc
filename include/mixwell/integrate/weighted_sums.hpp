// The sums, a set in each lane, from which weighted means and their standard errors follow.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include <mixwell/core/buffer.hpp>
#include <mixwell/integrate/result.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Draws come in rows: a weight in each lane, and one number after another for the quantities. A value whose
/// weight is zero may be anything.
template <lane_number T>
class weighted_sums {
 public:
  explicit weighted_sums(std::size_t quantities) : columns_(quantities) {}

  /// Values are measured from an origin and in a unit, so that neither offset nor scale costs digits. Sums
  /// can be merged only if they share those.
  [[nodiscard]] bool centred() const { return centred_; }

  /// Takes origin and unit from `count` draws, unless none has any weight.
  void centre(std::size_t count, auto weight, auto value) {
    double total = 0;
    for (std::size_t i = 0; i < count; ++i) total += weight(i);
    centred_ = total > 0;
    for (std::size_t k = 0; centred_ && k < columns_.size(); ++k) {
      double seen = 0;
      double mean = 0;
      double reach = 0;
      for (std::size_t i = 0; i < count; ++i) {
        if (weight(i) > 0) mean += weight(i) / (seen += weight(i)) * (value(i, k) - mean);
      }
      for (std::size_t i = 0; i < count; ++i) {
        if (weight(i) > 0) reach = std::fmax(reach, weight(i) * std::abs(value(i, k) - mean));
      }
      columns_[k].origin = mean;
      columns_[k].per_unit = std::isnormal(reach) ? std::ldexp(1.0, -std::ilogb(reach)) : 1;
    }
  }

  /// No draws, with the same origins and units.
  [[nodiscard]] weighted_sums emptied() const {
    weighted_sums empty(columns_.size());
    empty.centre_as(*this);
    return empty;
  }

  /// Returns the sum of these weights in each lane.
  T add(std::span<const T> weights, const T* values) {
    T added = 0;
    T squares = w2_;
    for (const T& w : weights) {
      added += w;
      squares += w * w;
    }
    w_ += added;
    w2_ = squares;
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      column own = columns_[k];
      for (std::size_t row = 0; row < weights.size(); ++row) {
        const T w = weights[row];
        const T d = select(w > 0, (values[(row * columns_.size()) + k] - own.origin) * own.per_unit, 0);
        const T wd = w * d;
        const T w2d2 = wd * wd;
        own.wd += wd;
        own.wd2 += wd * d;
        own.w2d += wd * w;
        own.w2d2 += w2d2;
        own.w4d4 += w2d2 * w2d2;
      }
      columns_[k] = own;
    }
    return added;
  }

  /// Multiplies every weight so far.
  void scale(double factor) {
    const double square = factor * factor;
    w_ *= factor;
    w2_ *= square;
    for (column& own : columns_) {
      own.wd *= factor;
      own.wd2 *= factor;
      own.w2d *= square;
      own.w2d2 *= square;
      own.w4d4 *= square * square;
    }
  }

  void merge(const weighted_sums& other) {
    if (!centred_) centre_as(other);
    w_ += other.w_;
    w2_ += other.w2_;
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      for (T column::* sum : {&column::wd, &column::wd2, &column::w2d, &column::w2d2, &column::w4d4})
        columns_[k].*sum += other.columns_[k].*sum;
    }
  }

  [[nodiscard]] double total_weight() const { return sum_of_lanes(w_); }
  [[nodiscard]] double weight_ess() const { return square(total_weight()) / sum_of_lanes(w2_); }

  /// Σ w f / Σ w, with the delta method's standard error.
  [[nodiscard]] direct_estimate self_normalized(std::size_t k) const {
    const column& own = columns_[k];
    const double bessel = 1 / (1 - (1 / weight_ess()));
    const double variance = max((sum_of_lanes(own.wd2) / total_weight()) - square(shift(own)), 0) * bessel;
    const double squared_error = squares_about(own, shift(own)) / square(total_weight()) * bessel;
    return {own.origin + (shift(own) / own.per_unit), std::sqrt(variance) / own.per_unit,
            std::sqrt(squared_error) / own.per_unit, variance / squared_error};
  }

  /// Σ w f / `draws`, where a weight of 1 here stands for `unit`.
  [[nodiscard]] direct_estimate plain(std::size_t k, double draws, double unit) const {
    const column& own = columns_[k];
    direct_estimate row = self_normalized(k);
    const double mean = row.mean * total_weight() / draws;
    const double second = squares_about(own, -own.origin * own.per_unit) / draws;
    row.mean = mean * unit;
    row.mcse_mean =
        std::sqrt(max(second - square(mean * own.per_unit), 0) / (draws - 1)) / own.per_unit * unit;
    row.ess = square(row.sd / row.mcse_mean);
    return row;
  }

  /// How many draws the standard error rests on: (Σ z²)² / Σ z⁴ for its terms z. It is the number of hits for
  /// a rare event, and does not grow with the draws if their variance is infinite.
  [[nodiscard]] double draws_behind_error(std::size_t k) const {
    return square(squares_about(columns_[k], shift(columns_[k]))) / sum_of_lanes(columns_[k].w4d4);
  }

 private:
  /// Sums of powers of the weight w and of d, the value in its unit and from its origin.
  struct column {
    T wd = 0, wd2 = 0, w2d = 0, w2d2 = 0, w4d4 = 0;
    double origin = 0, per_unit = 1;
  };

  void centre_as(const weighted_sums& other) {
    centred_ = other.centred_;
    for (std::size_t k = 0; k < columns_.size(); ++k) {
      columns_[k].origin = other.columns_[k].origin;
      columns_[k].per_unit = other.columns_[k].per_unit;
    }
  }

  [[nodiscard]] double shift(const column& own) const { return sum_of_lanes(own.wd) / total_weight(); }

  /// Σ w² (d - centre)².
  [[nodiscard]] double squares_about(const column& own, double centre) const {
    return max(
        sum_of_lanes(own.w2d2) + (centre * ((centre * sum_of_lanes(w2_)) - (2 * sum_of_lanes(own.w2d)))), 0);
  }

  T w_ = 0, w2_ = 0;
  heap_array<column> columns_;
  bool centred_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
