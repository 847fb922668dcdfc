// A share of the draws, with random numbers of its own, that one thread makes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include <mixwell/integrate/draw_tally.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/calls/density_log.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A source of draws is called with (generator, lanes wanted, room for the quantities, density log). It gives
/// log weights for importance sampling, and otherwise weights of 1 or 0. Lanes not wanted have no weight.
template <lane_number T>
class direct_batch {
 public:
  draw_tally<T> counted;
  density_log log;
  double proposals = 0;

  /// Makes draws `first` to `last`. If `record` has room for draws, they are written there.
  direct_batch(direct_record& record, draw_tally<T> empty, std::size_t first, std::size_t last)
      : counted(std::move(empty)),
        record_(&record),
        size_(record.quantities->size()),
        next_(first),
        last_(last) {
    // Numbered across batches, so that tests of purity do not start again in each.
    log.evaluations = first / T::width;
  }

  /// Draws are told apart by their number, and so are streams.
  [[nodiscard]] std::size_t stream() const { return next_; }

  void fill_from(auto&& source) {
    // Enough rows to repay a call of the tally, and few enough to stay in the first cache.
    const std::size_t most_rows = std::clamp<std::size_t>(2048 / size_, 128, 512) / T::width;
    heap_array<T> weights(most_rows);
    heap_array<T> values(most_rows * size_);
    basic_generator<T> random(record_->seed, stream());
    while (next_ < last_) {
      // Never more proposals than draws missing, so that none is evaluated in vain.
      const std::size_t count = std::min(last_ - next_, most_rows * T::width);
      const std::size_t rows = (count + T::width - 1) / T::width;
      fill_rows(source, random, count, weights.data(), values.data());
      take({weights.data(), rows}, values.data(), count);
    }
  }

 private:
  [[gnu::noinline, gnu::flatten]] void fill_rows(auto& source, basic_generator<T>& random, std::size_t count,
                                                 T* weights, T* values) {
    for (auto left = static_cast<double>(count); left > 0; left -= T::width) {
      ++log.evaluations;
      *weights++ = source(random, T::indices() < left, std::exchange(values, values + size_), log);
    }
  }

  [[gnu::noinline]] void take(std::span<T> weights, const T* values, std::size_t count) {
    constexpr std::size_t most_rejections = std::size_t{1} << 25;
    proposals += static_cast<double>(count);
    if (!record_->kept_log_weights.empty()) keep(weights, values, count);
    if (record_->method == direct_method::importance) {
      counted.add_by_logs(weights, values, std::exchange(next_, next_ + count));
      return;
    }
    const auto accepted = static_cast<std::size_t>(sum_of_lanes(counted.add(weights, values)));
    next_ += accepted;
    rejections_ = accepted > 0 ? 0 : rejections_ + count;
    require(
        rejections_ < most_rejections, "rejection_sample: ", rejections_,
        " proposals in a row were rejected: the bound is far too high, or the proposal misses the target");
  }

  void keep(std::span<const T> weights, const T* values, std::size_t count) {
    const bool logs = record_->method == direct_method::importance;
    for (std::size_t i = 0, to = next_; i < count; ++i) {
      const double weight = weights[i / T::width].lane(i % T::width);
      if (!logs && weight == 0) continue;
      for (std::size_t k = 0; k < size_; ++k)
        record_->kept[(k * record_->draws) + to] = values[(i / T::width * size_) + k].lane(i % T::width);
      record_->kept_log_weights[to++] = logs ? weight : 0;
    }
  }

  direct_record* record_;
  std::size_t size_, next_, last_, rejections_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
