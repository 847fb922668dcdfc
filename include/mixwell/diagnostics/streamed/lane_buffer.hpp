// The memory of a streaming accumulator, and one chain's part of it as a result reads it.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/memory.hpp>
#include <mixwell/diagnostics/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `size` zeros in each lane, if every chain of the run can have as many.
template <lane_number T>
[[nodiscard]] heap_array<T> lane_buffer(std::size_t size, const run_shape& shape, const char* what) {
  const std::size_t packs = (shape.chains + T::width - 1) / T::width;
  require_memory(static_cast<double>(size) * static_cast<double>(packs * sizeof(T)), what,
                 "run fewer chains, hide some parameters, or keep less of each");
  return heap_array<T>(size);
}

/// One lane of an array of lanes. It keeps the array's owner alive, and hides the width from the type.
class lane_view {
 public:
  template <lane_number T>
  lane_view(std::shared_ptr<const void> owner, const T* values, std::size_t lane)
      : owner_(std::move(owner)), first_(reinterpret_cast<const double*>(values) + lane), width_(T::width) {}

  [[nodiscard]] double operator[](std::size_t i) const { return first_[i * width_]; }

 private:
  std::shared_ptr<const void> owner_;
  const double* first_;
  std::size_t width_;
};

/// Whether every reported chain of the pack has a draw in each observation of this type.
template <class Observation>
inline constexpr bool all_together = std::remove_cvref_t<Observation>::together;

/// Results hold the chains side by side. One without draws is left out.
inline void require_equal_length(double length, double before) {
  require(before == 0 || length == before, "chains of ", before, " and ", length, " draws cannot be merged");
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
