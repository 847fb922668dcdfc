// A view's gradient at its position. It takes no memory until a kernel asks for one.
#pragma once

#include <cstddef>
#include <span>

#include <mixwell/core/archive.hpp>
#include <mixwell/target/view/point.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Zeroes the other lanes, so that nothing from where the density is not finite reaches a kernel.
template <lane_number T>
void clear_unless(const typename T::mask& sound, std::span<T> gradient) {
  if (all(sound)) return;
  for (T& each : gradient) each = select(sound, each, 0);
}

template <lane_number T>
class gradient_cache {
 public:
  bool known = false;

  [[nodiscard]] std::span<T> room(std::size_t size) { return {grown(kept_, size), size_ = size}; }
  /// For a gradient on the declared scale, on its way to the unconstrained one.
  [[nodiscard]] T* scratch(std::size_t size) { return grown(scratch_, size); }

  /// These lanes have moved. An empty gradient is one that is not known.
  void update(const typename T::mask& lanes, std::span<const T> gradient) {
    known = known && !gradient.empty();
    if (known) take_lanes(lanes, gradient, kept_);
  }

  void serialize(archive& archive) {
    const std::size_t size = archive.count(known ? size_ : 0);
    known = size > 0;
    archive.block(room(size).data(), size);
  }

 private:
  static T* grown(heap_array<T>& array, std::size_t size) {
    if (array.size() < size) array = heap_array<T>(size);
    return array.data();
  }

  heap_array<T> kept_{0}, scratch_{0};
  std::size_t size_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
