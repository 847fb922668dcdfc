// Rows taken at evenly spaced draws in fixed memory: when it is full, every other row goes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <mixwell/core/archive.hpp>
#include <mixwell/diagnostics/streamed/lane_buffer.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The spacing of `capacity` rows, the first at count 0, once the count has reached `count`.
[[nodiscard]] inline std::size_t row_spacing(std::size_t count, std::size_t capacity) {
  return std::bit_ceil((count / capacity) + 1);
}

/// Each lane follows its own count, so a chain's rows do not depend on its neighbours.
template <lane_number T>
class thinned_rows {
 public:
  /// Takes nothing.
  thinned_rows() = default;
  /// `capacity` is even.
  thinned_rows(std::size_t capacity, std::size_t columns, const run_shape& shape, const char* what)
      : due_(0),
        rows_(lane_buffer<T>(capacity * columns, shape, what)),
        capacity_(capacity),
        columns_(columns) {}

  /// The count at which each lane takes its next row.
  [[nodiscard]] const T& due() const { return due_; }
  [[nodiscard]] const T* data() const { return rows_.data(); }

  /// Takes `values` in those of `lanes` that are due.
  [[gnu::noinline]] void take(typename T::mask lanes, const T& count, const T* values) {
    lanes &= count == due_;
    for (std::size_t lane = 0; any(lanes); ++lane) {
      const auto alike = lanes & (count == count.lane(lane));
      if (!any(alike)) continue;
      lanes &= !alike;
      const auto reached = static_cast<std::size_t>(count.lane(lane));
      const std::size_t spacing = row_spacing(reached, capacity_);
      if (spacing > 1 && 2 * reached == capacity_ * spacing) {
        for (std::size_t row = 1; 2 * row < capacity_; ++row) write(alike, &rows_[2 * row * columns_], row);
      }
      write(alike, values, reached >> std::countr_zero(spacing));
      due_ = select(alike, reached + spacing, due_);
    }
  }

  void serialize(archive& archive) {
    archive(due_);
    archive.block(rows_.data(), rows_.size());
  }

 private:
  void write(typename T::mask lanes, const T* from, std::size_t row) {
    const std::size_t columns = columns_;
    T* const to = &rows_[row * columns];
    for (std::size_t i = 0; i < columns; ++i) to[i] = select(lanes, from[i], to[i]);
  }

  T due_ = infinity;
  heap_array<T> rows_;
  std::size_t capacity_ = 0, columns_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
