// The normal scores of ranks, with Blom's offset (Vehtari et al. 2021).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/normal_quantile.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Tied draws share their mean rank, so ranks go in halves: half rank j stands for rank 1 + j / 2.
class normal_scores {
 public:
  /// For many ranks the table covers only the tail, where a score costs a logarithm.
  [[gnu::noinline]] void set_rank_count(std::size_t rank_count) {
    if (std::exchange(rank_count_, rank_count) == rank_count) return;
    table_.resize(std::min(rank_count, std::max<std::size_t>(1 << 16, rank_count / 6)));
    for (std::size_t j = 0; j < table_.size(); ++j) {
      table_[j] = normal_quantile(get_probability(static_cast<double>(j), static_cast<double>(rank_count)));
    }
  }

  /// Replaces half ranks, in increasing order, by their scores.
  void convert_half_ranks(std::span<double> values) const {
    const auto last = static_cast<double>((2 * rank_count_) - 2);
    const auto table_size = static_cast<double>(table_.size());
    const auto look_up = [&](double half_rank) {
      return table_.begin()[static_cast<std::ptrdiff_t>(half_rank)];
    };
    std::size_t begin = 0;
    std::size_t end = values.size();
    for (; begin < end && values[begin] < table_size; ++begin) values[begin] = look_up(values[begin]);
    for (; begin < end && last - values[end - 1] < table_size; --end)
      values[end - 1] = -look_up(last - values[end - 1]);
    convert_central_ranks(values.data() + begin, end - begin, static_cast<double>(rank_count_));
  }

 private:
  [[nodiscard]] static double get_probability(double half_rank, double rank_count) {
    return (half_rank / 2 + 0.625) / (rank_count + 0.25);
  }

  // Beyond the table p > 1 / 12, where `normal_quantile` is one rational function, so the loop vectorizes.
  [[gnu::flatten, gnu::noinline]] static void convert_central_ranks(double* values, std::size_t size,
                                                                    double rank_count) {
    const double middle = rank_count - 1;
    for (std::size_t i = 0; i < size; ++i) {
      // `get_probability` written out: GCC 16 drops the assumptions about the result of a call.
      const double p = ((middle - std::abs(values[i] - middle)) / 2 + 0.625) / (rank_count + 0.25);
      [[assume(p >= 0.08)]];
      [[assume(p <= 0.5)]];
      values[i] = std::copysign(normal_quantile(p), values[i] - middle);
    }
  }

  std::size_t rank_count_ = 0;
  std::vector<double> table_;  // from the lowest half rank on; the highest ones mirror these
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
