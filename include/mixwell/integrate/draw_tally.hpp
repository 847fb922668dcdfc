// All that is remembered of a stream of weighted draws, in memory that does not follow their number.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/diagnostics/stored/pareto.hpp>
#include <mixwell/integrate/weighted_sums.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The heaviest draws stay out of the sums until the end, when they may be smoothed. The lightest of them is
/// the floor, and the unit of the weights in the sums, which therefore never overflow.
template <lane_number T>
class draw_tally {
 public:
  struct binned {
    std::size_t quantity;
    histogram_bins bins;
  };

  /// For a run of so many `draws` in all.
  draw_tally(std::size_t quantities, std::size_t draws, std::vector<binned> histograms)
      : sums_(quantities), histograms_(std::move(histograms)), size_(quantities), draws_(draws) {}

  [[nodiscard]] const weighted_sums<T>& sums() const { return sums_; }
  [[nodiscard]] const std::vector<binned>& histograms() const { return histograms_; }
  [[nodiscard]] double log_unit() const { return floor_; }

  /// A tally with no draws, which can be merged into this one.
  [[nodiscard]] draw_tally branch() const {
    draw_tally empty(size_, draws_, histograms_);
    empty.sums_ = sums_.emptied();
    empty.floor_ = floor_;
    for (binned& each : empty.histograms_) each.bins *= 0;
    return empty;
  }

  /// Rows of draws, as for `weighted_sums`, whose weights are at most 1.
  T add(std::span<const T> weights, const T* values) {
    const auto weight = [&](std::size_t i) { return weights[i / T::width].lane(i % T::width); };
    const auto value = [&](std::size_t i, std::size_t k) {
      return values[(i / T::width * size_) + k].lane(i % T::width);
    };
    const std::size_t count = weights.size() * T::width;
    if (!sums_.centred()) sums_.centre(count, weight, value);
    for (auto& [quantity, bins] : histograms_) {
      for (std::size_t i = 0; i < count; ++i) bins.add(value(i, quantity), weight(i));
    }
    return sums_.add(weights, values);
  }

  /// The same for log weights of any size, which it overwrites. The draws are numbered from `first`.
  void add_by_logs(std::span<T> log_weights, const T* values, std::size_t first) {
    for (std::size_t row = 0; row < log_weights.size(); ++row) {
      T& log_weight = log_weights[row];
      if (any(log_weight > floor_)) set_aside(log_weight, values + (row * size_), first + (row * T::width));
      log_weight = in_unit(log_weight);
    }
    add(log_weights, values);
    seen_ += log_weights.size() * T::width;
    prune_if_long();
  }

  void merge(draw_tally& other) {
    raise_floor(other.floor_);
    other.raise_floor(floor_);
    sums_.merge(other.sums_);
    for (std::size_t i = 0; i < histograms_.size(); ++i) histograms_[i].bins += other.histograms_[i].bins;
    for (const indexed_weight& each : other.tail_) hold(each.log_weight, other.row_of(each));
    seen_ += other.seen_;
    prune_if_long();
  }

  /// Fits the tail of all the weights, and adds it to the sums. Smoothing also changes those `kept`.
  pareto_shape finish(bool smooth, std::span<double> kept) {
    std::vector<indexed_weight> fitted = tail_;
    fitted.resize(std::max(fitted.size(), tail_length() + 1), {floor_, 0});
    const pareto_tail<> law(fitted, tail_length(), draws_);
    for (std::size_t rank = 0; smooth && rank < fitted.size(); ++rank) {
      indexed_weight& own = tail_[fitted[rank].index];
      own.log_weight = law.smoothed(rank);
      if (!kept.empty()) kept[static_cast<std::size_t>(row_of(own).back())] = own.log_weight;
    }
    raise_floor(heaviest());
    release(0);
    return law.shape();
  }

 private:
  [[nodiscard]] T in_unit(const T& log_weight) const {
    return select(log_weight - floor_ > -700, exp_in_range(log_weight - floor_), 0);
  }

  /// The values of a draw in the tail, and last its number.
  [[nodiscard]] std::span<const double> row_of(const indexed_weight& draw) const {
    return std::span(tail_rows_).subspan(draw.index * (size_ + 1), size_ + 1);
  }

  void hold(double log_weight, std::span<const double> row) {
    tail_.push_back({log_weight, tail_.size()});
    tail_rows_.insert(tail_rows_.end(), row.begin(), row.end());
  }

  [[gnu::noinline]] void set_aside(T& log_weights, const T* values, std::size_t first) {
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      if (!(log_weights.lane(lane) > floor_)) continue;
      tail_.push_back({log_weights.lane(lane), tail_.size()});
      for (std::size_t k = 0; k < size_; ++k) tail_rows_.push_back(values[k].lane(lane));
      tail_rows_.push_back(static_cast<double>(first + lane));
    }
    log_weights = select(log_weights > floor_, -infinity, log_weights);
  }

  [[nodiscard]] double heaviest() const {
    double top = -infinity;
    for (const indexed_weight& each : tail_) top = max(top, each.log_weight);
    return top;
  }

  void raise_floor(double floor) {
    if (!(floor > floor_)) return;
    const double factor = std::exp(std::exchange(floor_, floor) - floor);
    sums_.scale(factor);
    for (binned& each : histograms_) each.bins *= factor;
  }

  /// The cap, reached at 11 million draws, keeps the memory flat. It still gives k to about 0.02.
  [[nodiscard]] std::size_t tail_length() const {
    return std::min<std::size_t>(10'000, pareto_tail_length(draws_, 1));
  }

  /// The draws are independent, so those seen hold about their share of the final tail. The chance that they
  /// hold more than this keeps is below 1e-20, and the tail would then merely be shorter.
  void prune_if_long() {
    const double share =
        static_cast<double>(tail_length() + 1) * static_cast<double>(seen_) / static_cast<double>(draws_);
    const std::size_t needed =
        std::min(tail_length(), static_cast<std::size_t>(share + (10 * std::sqrt(share)) + 50));
    if (tail_.size() <= 2 * (needed + 1)) return;
    std::nth_element(tail_.begin(), tail_.begin() + static_cast<std::ptrdiff_t>(needed), tail_.end(),
                     heavier_first{});
    raise_floor(tail_[needed].log_weight);
    release(needed + 1);
  }

  /// Moves all but the first `staying` draws of the tail to the sums.
  [[gnu::noinline]] void release(std::size_t staying) {
    if (!sums_.centred()) {
      const double top = heaviest();
      sums_.centre(
          tail_.size(), [&](std::size_t i) { return std::exp(tail_[i].log_weight - top); },
          [&](std::size_t i, std::size_t k) { return row_of(tail_[i])[k]; });
    }
    heap_array<T> values(size_);
    for (std::size_t next = staying; next < tail_.size();) {
      T weights = -infinity;
      for (std::size_t lane = 0; lane < T::width && next < tail_.size(); ++lane, ++next) {
        weights.set_lane(lane, tail_[next].log_weight);
        for (std::size_t k = 0; k < size_; ++k) values[k].set_lane(lane, row_of(tail_[next])[k]);
      }
      weights = in_unit(weights);
      add({&weights, 1}, values.data());
    }
    tail_.resize(staying);
    std::vector<double> rows;
    rows.reserve(tail_rows_.size());
    for (std::size_t i = 0; i < staying; ++i) {
      const std::span<const double> row = row_of(tail_[i]);
      rows.insert(rows.end(), row.begin(), row.end());
      tail_[i].index = i;
    }
    tail_rows_ = std::move(rows);
  }

  weighted_sums<T> sums_;
  std::vector<binned> histograms_;
  std::vector<indexed_weight> tail_;
  std::vector<double> tail_rows_;
  std::size_t size_, draws_, seen_ = 0;
  double floor_ = -infinity;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
