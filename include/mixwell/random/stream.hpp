// A sequence of variates of one law for each lane.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <mixwell/random/blocks.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Consecutive variates, borrowed from a stream.
template <lane_number T>
struct variates {
  const double* first;

  [[gnu::always_inline]] T operator[](std::size_t i) const { return T::load(first + (T::width * i)); }
};

template <lane_number T, class Law>
class stream {
  static constexpr std::size_t block_size =
      variate_blocks::rows * std::max(T::width, narrow_width) / T::width;
  static constexpr variate_blocks::filler fill() { return &variate_blocks::fill_by<Law>; }

 public:
  stream(std::uint64_t key, std::uint64_t first_chain) : blocks_(key, first_chain, T::width) {}

  [[gnu::always_inline]] T next() {
    if (used_ == block_size) [[unlikely]] {
      refill();
    }
    return T::load(blocks_.data() + (T::width * used_++));
  }

  /// The next `count` variates, end to end. They last until the next call.
  [[gnu::always_inline]] variates<T> next(std::size_t count) {
    // Here and in `each`, a count of 0 wraps round and goes the slow way, since there may be no block yet.
    if (count - 1 >= block_size - used_) [[unlikely]] {
      return {gather(count)};
    }
    return take(count);
  }

  /// Calls `visit(i, variate)` for each of the next `count`, where they lie.
  [[gnu::always_inline]] void each(std::size_t count, auto visit) {
    // Apart, so that a count known at compile time is unrolled.
    if (count - 1 < block_size - used_) [[likely]] {
      const variates<T> all = take(count);
      for (std::size_t i = 0; i < count; ++i) visit(i, all[i]);
      return;
    }
    for (std::size_t done = 0; done < count;) {
      if (used_ == block_size) refill();
      const std::size_t length = std::min(count - done, block_size - used_);
      const variates<T> run = take(length);
      for (std::size_t i = 0; i < length; ++i) visit(done + i, run[i]);
      done += length;
    }
  }

  /// How many variates have been taken.
  [[nodiscard]] std::uint64_t position() const { return ((blocks_.count() - 1) * block_size) + used_; }

  /// Makes the present position the earliest that `seek` can return to.
  std::uint64_t mark() {
    blocks_.mark();
    return position();
  }

  void seek(std::uint64_t wanted) {
    blocks_.seek((wanted + block_size - 1) / block_size, fill());
    used_ = wanted + block_size - (blocks_.count() * block_size);
  }

  void serialize(archive& archive) {
    blocks_.serialize(archive, fill());
    archive(used_);
    if (used_ > block_size || (blocks_.count() == 0 && used_ < block_size)) archive::damaged();
  }

 private:
  [[gnu::always_inline]] variates<T> take(std::size_t count) {
    return {blocks_.data() + (T::width * std::exchange(used_, used_ + count))};
  }

  void refill() {
    blocks_.make_next(fill());
    used_ = 0;
  }

  [[gnu::noinline]] const double* gather(std::size_t count) {
    if (gathered_.size() < count) gathered_ = heap_array<T>(count);
    each(count, [to = gathered_.data()](std::size_t i, const T& variate) { to[i] = in_registers(variate); });
    return reinterpret_cast<const double*>(gathered_.data());
  }

  std::size_t used_ = block_size;
  variate_blocks blocks_;
  heap_array<T> gathered_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
