// The spread of the sums of batches of one given length, in memory that does not grow with their number.
#pragma once

#include <cstddef>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
class batch_tally {
 public:
  /// Takes nothing.
  batch_tally() = default;
  batch_tally(std::size_t length, std::size_t quantities)
      : due_(length), columns_(2 * quantities), length_(static_cast<double>(length)) {}

  /// The count at which each lane's batch is full.
  [[nodiscard]] const T& due() const { return due_; }
  /// For each quantity the sum over the full batches, and then for each the sum of their squared sums.
  [[nodiscard]] const T* data() const { return columns_.data(); }

  /// Closes a batch in those of `lanes` that are due. `sums` run from the first draw.
  void take(typename T::mask lanes, const T& count, const T* sums) {
    lanes &= count == due_;
    if (!any(lanes)) return;
    const std::size_t size = columns_.size() / 2;
    for (std::size_t i = 0; i < size; ++i) {
      columns_[size + i] += square(select(lanes, sums[i] - columns_[i], 0));
      columns_[i] = select(lanes, sums[i], columns_[i]);
    }
    due_ += select(lanes, length_, 0);
  }

  void serialize(archive& archive) { archive(due_, columns_); }

 private:
  T due_ = infinity;
  heap_array<T> columns_;
  double length_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
