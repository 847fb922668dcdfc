// Sorts runs of draws with a buffer much smaller than they are.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mixwell/diagnostics/stored/draw_runs.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/radix_sort.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Encodes the draws a second time, straight into buckets of adjacent values, and radix-sorts each bucket.
class bucket_sorter {
 public:
  /// The most runs for which the radix sort takes two passes. They fit the level 2 cache.
  static constexpr std::size_t bucket_size = (1 << 14) - 1;

  /// `runs` is the encoding of `draws` by `codec`. `buffer` holds as many runs, or else `bucket_size` or
  /// more.
  void sort(const chains_view& draws, run_codec codec, std::span<run_of_draws> runs,
            std::span<run_of_draws> buffer) {
    if (runs.size() <= buffer.size()) {
      sort_range(runs, buffer, draws.low(), draws.high());
      return;
    }
    distribute_runs(draws, codec, runs, buffer);
    std::size_t begin = 0;
    for (const std::size_t end : bucket_offsets_) {
      sort_bucket(runs.subspan(begin, end - begin), buffer);
      begin = end;
    }
  }

 private:
  static bool is_less(const run_of_draws& a, const run_of_draws& b) { return a.get_value() < b.get_value(); }

  static double estimate_median(std::span<const run_of_draws> runs) {
    std::array<run_of_draws, 63> sample{};
    for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = runs[i * runs.size() / sample.size()];
    std::nth_element(sample.data(), &sample[sample.size() / 2], sample.data() + sample.size(), is_less);
    return sample[sample.size() / 2].get_value();
  }

  // Leaves the end of each bucket in `bucket_offsets_`.
  [[gnu::noinline]] void distribute_runs(const chains_view& draws, run_codec codec,
                                         std::span<run_of_draws> runs, std::span<run_of_draws> buffer) {
    // A bin is the high 16 bits of the distance from the median as a float, so heavy tails spread over bins.
    const double scale = 1 / draws.unit();
    const auto get_bin = [scale, origin = estimate_median(runs) * scale](const run_of_draws& run) {
      const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>((run.get_value() * scale) - origin));
      return (bits ^ ((0U - (bits >> 31)) | (1U << 31))) >> 16;
    };
    bins_.assign(std::size_t{1} << 16, 0);
    for (const run_of_draws& run : runs) ++bins_[get_bin(run)];

    bucket_offsets_.assign(1, 0);
    std::uint32_t offset = 0;
    for (std::uint32_t& bin : bins_) {
      const bool is_full =
          offset > bucket_offsets_.back() && offset + bin - bucket_offsets_.back() > bucket_size;
      if (is_full) bucket_offsets_.push_back(offset);
      offset += bin;
      bin = static_cast<std::uint32_t>(bucket_offsets_.size() - 1);
    }
    codec.encode(draws, buffer.data(), [&](std::span<run_of_draws> block) {
      for (const run_of_draws& run : block) runs[bucket_offsets_[bins_[get_bin(run)]]++] = run;
      return block.data();
    });
  }

  [[gnu::noinline]] void sort_bucket(std::span<run_of_draws> runs, std::span<run_of_draws> buffer) {
    if (runs.empty()) return;
    double low = runs[0].get_value();
    double high = low;
    for (const run_of_draws& run : runs) {
      low = std::min(low, run.get_value());
      high = std::max(high, run.get_value());
    }
    if (low == high) return;
    if (runs.size() <= buffer.size()) {
      sort_range(runs, buffer, low, high);
      return;
    }
    // One bin exceeds the buffer, as with a narrow mode far from the median.
    const std::size_t middle = runs.size() / 2;
    std::nth_element(runs.data(), &runs[middle], runs.data() + runs.size(), is_less);
    sort_bucket(runs.first(middle), buffer);
    sort_bucket(runs.subspan(middle), buffer);
  }

  [[gnu::noinline]] void sort_range(std::span<run_of_draws> runs, std::span<run_of_draws> buffer, double low,
                                    double high) {
    const auto sorted = radix_sorter_(runs, buffer.first(runs.size()), low, high);
    if (sorted.data() != runs.data()) std::copy(sorted.begin(), sorted.end(), runs.begin());
  }

  std::vector<std::uint32_t> bins_;  // the run count of each bin, and then the index of its bucket
  std::vector<std::uint32_t> bucket_offsets_;
  radix_sorter radix_sorter_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
