// Ratios of normalising constants along a ladder, by stepping stones (Xie, Lewis, Fan, Kuo and Chen 2011).
//
// A stone lies in the middle of each gap, and is reached by importance sampling from both sides. So the
// weights have a finite variance whatever the likelihood, and it may be zero on part of the prior.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/simd.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// For each lane, sums of likelihood^power in batches, which double in length so that memory stays fixed.
template <lane_number T>
class stone_sums {
 public:
  T power = 0;

  void add(const T& log_likelihood) {
    const T log_weight = select(power == 0, 0, power * log_likelihood);
    if (any(log_weight > log_unit_ + headroom)) [[unlikely]] {
      const T raised = max(log_unit_, log_weight);
      const T factor = exp(log_unit_ - raised);
      for (T& sum : sums_) sum *= factor;
      log_unit_ = raised;
    }
    sums_[batches_] += exp(log_weight - log_unit_);
    if (++filled_ < length_) return;
    filled_ = 0;
    if (++batches_ < capacity) return;
    batches_ /= 2;
    length_ *= 2;
    for (std::size_t i = 0; i < capacity; ++i)
      sums_[i] = i < batches_ ? sums_[2 * i] + sums_[(2 * i) + 1] : 0;
  }

  /// How many are full.
  [[nodiscard]] std::size_t batches() const { return batches_; }
  [[nodiscard]] double log_unit(std::size_t lane) const { return log_unit_.lane(lane); }
  [[nodiscard]] double sum(std::size_t batch, std::size_t lane) const { return sums_[batch].lane(lane); }

  void serialize(archive& archive) {
    archive(power, sums_, log_unit_, batches_, length_, filled_);
    if (batches_ >= capacity) archive::damaged();
  }

 private:
  static constexpr std::size_t capacity = 128;
  static constexpr double headroom = 30;

  heap_array<T> sums_ = heap_array<T>(capacity, [](std::size_t /*i*/) { return T(0); });
  T log_unit_ = -1e300;
  std::size_t batches_ = 0;
  std::int64_t length_ = 1, filled_ = 0;
};

/// The log of one rung's total weight, where `sums_of(slot)` holds a slot in lane `slot % width`. It adds
/// `sign` times each batch's relative weight to `series`, which has a row per batch and a column per chain.
template <class Series>
double weigh_stone(const auto& sums_of, std::size_t width, std::size_t rung, double sign, Series& series) {
  const auto chains = static_cast<std::size_t>(series.cols());
  const auto batches = static_cast<std::size_t>(series.rows());
  double log_unit = -infinity;
  for (std::size_t slot = rung * chains; slot < (rung + 1) * chains; ++slot)
    log_unit = std::max(log_unit, sums_of(slot).log_unit(slot % width));
  heap_array<double> weights(batches * chains);
  double total = 0;
  for (std::size_t chain = 0; chain < chains; ++chain) {
    const std::size_t slot = (rung * chains) + chain;
    const double factor = std::exp(sums_of(slot).log_unit(slot % width) - log_unit);
    for (std::size_t batch = 0; batch < batches; ++batch)
      total += weights[(chain * batches) + batch] = factor * sums_of(slot).sum(batch, slot % width);
  }
  const double scale = sign * static_cast<double>(weights.size()) / total;
  for (std::size_t i = 0; i < weights.size(); ++i) series.data()[i] += scale * weights[i];
  return log_unit + std::log(total);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
