// Scratch memory that the sort and the Fourier transform use in turn.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>

#include <mixwell/core/buffer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// An arena of uninitialized arrays of trivial types. A copy starts empty.
class workspace {
 public:
  /// Invalidates all arrays. The next ones may take `byte_count` in all, in order of decreasing alignment.
  void reset(std::size_t byte_count) {
    bytes_.make_room(byte_count + max_alignment);
    next_ = bytes_.data();
    std::size_t capacity = byte_count + max_alignment;
    std::align(max_alignment, byte_count, next_, capacity);
  }

  template <class T>
  [[nodiscard]] std::span<T> allocate_array(std::size_t size) {
    static_assert(alignof(T) <= max_alignment);
    T* const array = ::new (next_) T[size];
    next_ = array + size;
    return {array, size};
  }

 private:
  static constexpr std::size_t max_alignment = 64;
  scratch_array<std::byte> bytes_;
  void* next_ = nullptr;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
