// Traversals of sorted runs of draws, by value and by distance from the median.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include <mixwell/diagnostics/stored/draw_runs.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The cursors read ahead, so this many runs of NaN precede and follow the sorted ones.
inline constexpr std::size_t sentinel_count = 2;

/// Visits runs in increasing order of value. Tied runs have equal keys.
class value_cursor {
 public:
  explicit value_cursor(std::span<const run_of_draws> sorted) : next_(sorted.data()) {}

  [[nodiscard]] double peek_key() const { return next_->get_value(); }
  const run_of_draws& pop_run() { return *next_++; }

 private:
  const run_of_draws* next_;
};

/// Visits runs in increasing order of distance from the median, by merging those below it with those above.
class distance_cursor {
 public:
  distance_cursor(std::span<const run_of_draws> sorted, double median)
      : median_(median),
        above_(std::partition_point(sorted.data(), sorted.data() + sorted.size(),
                                    [=](const run_of_draws& run) { return run.get_value() < median; })),
        below_(above_ - 1),
        above_key_(compute_key(*above_)),
        below_key_(compute_key(*below_)) {}

  [[nodiscard]] std::uint64_t peek_key() const { return std::min(below_key_, above_key_); }

  // Masks, since a branch would be mispredicted half the time. Both successors are loaded before the
  // comparison that selects one, which halves the latency of a step.
  const run_of_draws& pop_run() {
    const std::uint64_t next_below_key = compute_key(below_[-1]);
    const std::uint64_t next_above_key = compute_key(above_[1]);
    const auto is_below = static_cast<std::ptrdiff_t>(below_key_ < above_key_);
    const auto mask = static_cast<std::uint64_t>(-is_below);
    const run_of_draws& run = above_[(below_ - above_) & -is_below];
    below_key_ ^= (below_key_ ^ next_below_key) & mask;
    above_key_ ^= (above_key_ ^ next_above_key) & ~mask;
    below_ -= is_below;
    above_ += 1 - is_below;
    return run;
  }

 private:
  // The bits of a non-negative double have its order, with the sentinels' NaN beyond infinity.
  [[nodiscard]] std::uint64_t compute_key(const run_of_draws& run) const {
    return std::bit_cast<std::uint64_t>(std::abs(run.get_value() - median_));
  }

  double median_;
  const run_of_draws* above_;
  const run_of_draws* below_;
  std::uint64_t above_key_;
  std::uint64_t below_key_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
