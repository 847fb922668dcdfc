// One sort of all the draws, and the quantiles and normal scores that follow from it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <utility>

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/bucket_sort.hpp>
#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draw_runs.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/normal_scores.hpp>
#include <mixwell/diagnostics/stored/run_cursors.hpp>
#include <mixwell/diagnostics/stored/workspace.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Quantiles are over all draws; ranks are over the half chains (Vehtari et al. 2021).
class sorted_draws {
 public:
  /// The draws must be usable, and outlive `load_scores`. Sorting again reuses the memory, and for the same
  /// shape the table of scores.
  sorted_draws& sort(const chains_view& draws) { return sort(draws, own_workspace_); }

  /// The same in `memory`. The result is valid until `memory` is next reset.
  [[gnu::noinline]] sorted_draws& sort(const chains_view& draws, workspace& memory) {
    require(draws.size() <= std::numeric_limits<std::uint32_t>::max(), "cannot rank ", draws.size(),
            " draws of one quantity; thin them to fewer than 2^32");
    draws_ = draws;
    codec_ = run_codec(draws_.size());
    const std::size_t buffer_size =
        std::min(draws_.size(), std::max(2 * bucket_sorter::bucket_size, draws_.size() / 32));
    const std::size_t capacity = draws_.size() + buffer_size + (2 * sentinel_count);
    memory.reset(capacity * sizeof(run_of_draws));
    const auto storage = memory.allocate_array<run_of_draws>(capacity);  // repeats leave most of it untouched

    std::size_t end = sentinel_count;
    codec_.encode(draws, &storage[end], [&](std::span<run_of_draws> block) {
      end += block.size();
      return &storage[end];
    });
    const auto runs = storage.subspan(sentinel_count, end - sentinel_count);
    sorter_.sort(draws, codec_, runs, storage.subspan(end));
    std::fill_n(storage.data(), sentinel_count, run_of_draws::from_value(undefined));
    std::fill_n(&storage[end], sentinel_count, run_of_draws::from_value(undefined));
    runs_ = runs;
    return *this;
  }

  /// In increasing order of value.
  [[nodiscard]] std::span<const run_of_draws> runs() const { return runs_; }
  [[nodiscard]] std::size_t get_length(const run_of_draws& run) const { return codec_.get_length(run); }

  /// Interpolates between order statistics: type 7 of Hyndman and Fan (1996).
  [[nodiscard, gnu::noinline]] double quantile(double p) const {
    const double position = static_cast<double>(draws_.size() - 1) * p;
    const auto below = static_cast<std::size_t>(position);
    const double weight = position - static_cast<double>(below);
    const auto [low, high] = neighbours(below);
    return std::clamp((1 - weight) * low + weight * high, low, high);
  }

  /// Order statistics `rank` and `rank + 1`, from zero. The last is its own successor.
  [[nodiscard]] std::pair<double, double> neighbours(std::size_t rank) const {
    const run_of_draws* run = runs().data();
    std::size_t passed = get_length(*run);
    while (passed <= rank) {
      passed += get_length(*++run);
    }
    return {run->get_value(), run[passed == rank + 1 && passed < draws_.size() ? 1 : 0].get_value()};
  }

  /// Hill's (1975) estimate of the shape k of the upper or lower tail, which has 1/k finite moments. It is 0
  /// where the tail begins at the median. `fraction` shortens the tail.
  [[nodiscard, gnu::noinline]] double tail_shape(double median, bool upper, double fraction = 1) const {
    const auto n = static_cast<double>(draws_.size());
    const double wanted = fraction * std::min(n / 20, 3 * std::sqrt(n));
    double count = 0;
    double logs = 0;
    for (std::size_t i = 0;; ++i) {
      const run_of_draws& run = runs_[upper ? runs_.size() - 1 - i : i];
      const double log_distance = std::log(std::abs(run.get_value() - median));
      if (!std::isfinite(log_distance)) return 0;
      if (count >= wanted || i + 1 == runs_.size()) return (logs / count) - log_distance;
      const auto length = static_cast<double>(get_length(run));
      count += length;
      logs += length * log_distance;
    }
  }

  /// Loads the half chains with each draw replaced by the normal score of its rank.
  centred_chains& load_scores(centred_chains& chains) { return load_scores(value_cursor(runs_), chains); }

  /// The same for distances from the median, which fall and then rise along the sorted draws: no new sort.
  centred_chains& load_folded_scores(double median, centred_chains& chains) {
    return load_scores(distance_cursor(runs_, median), chains);
  }

 private:
  static constexpr std::size_t batch_size = 256;

  [[nodiscard]] std::size_t count_ranked_draws() const { return draws_.length() / 2 * 2 * draws_.count(); }

  // Writes each run's score at the index of its first draw. Ranks are scored and written in batches, so that
  // the arithmetic vectorizes and the cache misses overlap.
  template <class Cursor>
  [[gnu::noinline]] void scatter_scores(Cursor cursor, double* scores) const {
    const std::size_t ranked_count = count_ranked_draws();
    const run_codec codec = codec_;
    std::array<std::uint32_t, batch_size> indices{};
    std::array<double, batch_size> half_ranks{};
    std::size_t size = 0;
    const auto add_run = [&](std::size_t index, std::size_t half_rank) {
      if (index >= ranked_count) return;
#ifdef __GNUC__
      __builtin_prefetch(scores + index, 1);
#endif
      indices[size] = static_cast<std::uint32_t>(index);
      half_ranks[size] = static_cast<double>(static_cast<std::int64_t>(half_rank));
      if (++size == batch_size)
        write_batch(indices.data(), {half_ranks.data(), std::exchange(size, 0)}, scores);
    };
    const auto count_ranked = [&](const run_of_draws& run) {
      return codec.get_index(run) < ranked_count ? codec.get_length(run) : 0;
    };
    for (std::size_t rank = 0; rank < ranked_count;) {
      const auto key = cursor.peek_key();
      const run_of_draws first = cursor.pop_run();
      std::size_t tie_count = count_ranked(first);
      if (cursor.peek_key() == key) [[unlikely]] {
        for (Cursor ahead = cursor; ahead.peek_key() == key;) tie_count += count_ranked(ahead.pop_run());
        while (cursor.peek_key() == key)
          add_run(codec.get_index(cursor.pop_run()), (2 * rank) + tie_count - 1);
      }
      add_run(codec.get_index(first), (2 * rank) + tie_count - 1);
      rank += tie_count;
    }
    write_batch(indices.data(), {half_ranks.data(), size}, scores);
  }

  // Replaces the half ranks by their scores, and writes those.
  [[gnu::noinline]] void write_batch(const std::uint32_t* indices, std::span<double> batch,
                                     double* scores) const {
    normal_scores_.convert_half_ranks(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) scores[indices[i]] = batch[i];
  }

  // Copies each run's score from its first draw to the others, with no branch.
  [[gnu::noinline]] static void fill_repeats(const double* x, double* scores, std::size_t length) {
    for (std::size_t i = 1, repeat_count = 0; i < length; ++i) {
      repeat_count = (repeat_count + 1) & (static_cast<std::size_t>(x[i] != x[i - 1]) - 1);
      scores[i] = scores[i - repeat_count];
    }
  }

  centred_chains& load_scores(auto cursor, centred_chains& chains) {
    const std::size_t half_length = draws_.length() / 2;
    const std::size_t half_count = 2 * draws_.count();
    normal_scores_.set_rank_count(count_ranked_draws());
    return chains.load_in_place(half_length, half_count, [&](double* scores, std::size_t stride) {
      scatter_scores(cursor, scores);
      for (std::size_t h = half_count; h-- > 0;) {
        std::memmove(scores + (h * stride), scores + (h * half_length), half_length * sizeof(double));
        if (runs_.size() < draws_.size()) fill_repeats(draws_.half(h), scores + (h * stride), half_length);
      }
    });
  }

  chains_view draws_;
  run_codec codec_;
  std::span<const run_of_draws> runs_;
  normal_scores normal_scores_;
  bucket_sorter sorter_;
  workspace own_workspace_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
