// Scratch space that is sized once, and lies in place when its size is known at compile time.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A length fixed at construction. Each width of lanes needs several such types, and `std::vector`, with its
/// code for growing, would add a tenth to a program's compile time.
template <class T>
class heap_array {
 public:
  heap_array() = default;
  explicit heap_array(std::size_t size) : heap_array(size, [](std::size_t /*i*/) { return T(); }) {}

  /// Element i is `make(i)`. It delegates, so that the destructor tidies up if `make` throws.
  template <class Make>
  [[gnu::noinline]] heap_array(std::size_t size, const Make& make) : heap_array() {
    if (size == 0) return;
    data_ = std::allocator<T>().allocate(size);
    for (capacity_ = size; size_ < size; ++size_) ::new (static_cast<void*>(data_ + size_)) T(make(size_));
  }

  heap_array(const heap_array& other) : heap_array(other.size_, [&](std::size_t i) { return other[i]; }) {}
  heap_array(heap_array&& other) noexcept { swap(other); }
  heap_array& operator=(heap_array other) noexcept {
    swap(other);
    return *this;
  }
  [[gnu::noinline]] ~heap_array() {
    while (size_ > 0) data_[--size_].~T();
    if (data_ != nullptr) std::allocator<T>().deallocate(data_, capacity_);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }

 private:
  void swap(heap_array& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0, capacity_ = 0;
};

/// Room for plain values, which only grows and is never cleared, so pages that are not touched cost nothing.
/// A copy starts empty.
template <class T>
class scratch_array {
 public:
  scratch_array() = default;
  scratch_array(const scratch_array& /*other*/) {}
  scratch_array& operator=(const scratch_array& other) {
    if (this != &other) reset(0);
    return *this;
  }
  ~scratch_array() { delete[] data_; }

  /// If it has to grow, the values are lost.
  void make_room(std::size_t size) {
    if (size > size_) reset(size);
  }

  [[nodiscard]] T* data() const { return data_; }
  T& operator[](std::size_t i) const { return data_[i]; }

 private:
  [[gnu::noinline]] void reset(std::size_t size) {
    delete[] std::exchange(data_, size > 0 ? new T[size] : nullptr);
    size_ = size;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
};

template <class T, std::size_t Extent>
using buffer = std::conditional_t<Extent == std::dynamic_extent, heap_array<T>, std::array<T, Extent>>;

template <class T, std::size_t Extent>
[[nodiscard]] buffer<T, Extent> zeroed_buffer(std::size_t size) {
  if constexpr (Extent == std::dynamic_extent) {
    return heap_array<T>(size);
  } else {
    return {};
  }
}

/// The extent of `Extents` laid end to end.
template <std::size_t... Extents>
inline constexpr std::size_t total_extent =
    ((Extents == std::dynamic_extent) || ...) ? std::dynamic_extent : (Extents + ... + 0);

}  // namespace mixwell::inline MIXWELL_ABI::detail
