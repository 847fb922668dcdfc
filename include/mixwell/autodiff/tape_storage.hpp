// The two kinds of storage behind a tape. Both keep their memory from one evaluation to the next.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include <mixwell/core/buffer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// When full it wraps around, and the evaluation has to be repeated. So `push` holds no call or branch,
/// either of which would keep the compiler from moving work out of the user's loops.
template <class T>
class ring {
 public:
  [[nodiscard]] const T* data() const { return storage_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return storage_.size(); }

  [[nodiscard, gnu::always_inline]] T& operator[](std::size_t i) { return storage_[i & last_]; }
  [[gnu::always_inline]] void push(const T& value) { (*this)[size_++] = value; }
  void truncate(std::size_t size) { size_ = size; }

  /// False if values were lost. There is then room for as many.
  [[nodiscard]] bool sufficed() {
    if (size_ <= capacity()) return true;
    storage_ = heap_array<T>(std::bit_ceil(size_));
    last_ = capacity() - 1;
    return false;
  }

 private:
  heap_array<T> storage_{1};
  std::size_t size_ = 0, last_ = 0;
};

/// Unlike a `std::vector`, it hands out room for many values without setting them each time.
template <class T>
class stack {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] T* extend(std::size_t count) {
    if (size_ + count > storage_.size()) {
      heap_array<T> larger(std::max(2 * size_, size_ + count));
      std::copy_n(storage_.data(), size_, larger.data());
      storage_ = std::move(larger);
    }
    return storage_.data() + std::exchange(size_, size_ + count);
  }
  /// The last `count` values, which stay where they are until others are added.
  [[nodiscard]] const T* pop(std::size_t count) { return storage_.data() + (size_ -= count); }
  void truncate(std::size_t size) { size_ = size; }

 private:
  heap_array<T> storage_;
  std::size_t size_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
