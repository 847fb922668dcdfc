// Decides when the chains have stopped drifting, from snapshots over windows that double in length.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Each chain is compared with itself: chains at rest in different modes are for R-hat to report, and no
/// length of warm-up would bring them together.
class drift_monitor {
 public:
  static constexpr std::size_t batches = 4;
  static constexpr std::size_t batch_length = 16;

  /// If `first_is_log_density`, quantity 0 is held to the stricter test.
  drift_monitor(std::size_t quantities, std::size_t chains, bool first_is_log_density)
      : series_(quantities * chains),
        quantities_(quantities),
        chains_(chains),
        first_is_log_density_(first_is_log_density) {}

  /// Transitions between snapshots.
  [[nodiscard]] std::int64_t stride() const { return stride_; }

  [[gnu::noinline]] void record(std::size_t quantity, std::size_t chain, double value) {
    series& own = series_[(quantity * chains_) + chain];
    if (taken_ == 0) own = {.origin = value};
    const std::size_t batch = taken_ / batch_length;
    const double change = value - own.origin - own.means[batch];
    own.means[batch] += change / static_cast<double>((taken_ % batch_length) + 1);
    own.squares[batch] += change * (value - own.origin - own.means[batch]);
  }

  /// Ends a snapshot. True if it completes a window that shows no drift.
  [[nodiscard, gnu::cold]] bool finish_snapshot() {
    if (++taken_ < batches * batch_length) return false;
    taken_ = 0;
    stride_ *= 2;
    for (std::size_t quantity = 0; quantity < quantities_; ++quantity) {
      if (drifts(quantity)) return false;
    }
    return true;
  }

  void serialize(auto& archive) { archive(series_, taken_, stride_); }

 private:
  struct series {
    double origin = 0;
    std::array<double, batches> means{}, squares{};
  };

  // The variance between batch means, over that within batches, is 1 / (a batch's ESS) in equilibrium, about
  // 10 for a free random walk and 20 for a trend. A fall that ended early in the window inflates the variance
  // within, so the log density is judged by its last batch alone.
  [[nodiscard]] bool drifts(std::size_t quantity) const {
    const bool strict = first_is_log_density_ && quantity == 0;
    double between = 0;
    double within = 0;
    for (std::size_t chain = 0; chain < chains_; ++chain) {
      const series& own = series_[(quantity * chains_) + chain];
      double centre = 0;
      for (const double mean : own.means) centre += mean / batches;
      for (std::size_t batch = 0; batch < batches; ++batch) {
        between += (own.means[batch] - centre) * (own.means[batch] - centre) / (batches - 1);
        within += own.squares[strict ? batches - 1 : batch] / (batches * (batch_length - 1));
      }
    }
    return between > 0.5 * within;
  }

  heap_array<series> series_;
  std::size_t quantities_, chains_, taken_ = 0;
  std::int64_t stride_ = 1;
  bool first_is_log_density_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
