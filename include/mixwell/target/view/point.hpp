// A point in each lane, on both scales, with its density.
#pragma once

#include <cstddef>
#include <span>

#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Copies these lanes of every element.
[[gnu::always_inline]] inline void take_lanes(auto lanes, const auto& from, auto&& to) {
  const std::span source(from);
  const std::span destination(to);
  for (std::size_t i = 0; i < source.size(); ++i) destination[i] = select(lanes, source[i], destination[i]);
}

template <lane_number T>
[[gnu::always_inline]] inline void swap_where(const typename T::mask& lanes, T& a, T& b) {
  const T new_a = select(lanes, b, a);
  b = select(lanes, a, b);
  a = new_a;
}

template <class Space, lane_number T>
struct point : evaluation<T> {
  static constexpr std::size_t free_extent = Space::unconstrained ? 0 : Space::free_extent;

  buffer<T, Space::extent> values;
  buffer<T, free_extent> free;

  explicit point(const Space& space)
      : evaluation<T>{},
        values(zeroed_buffer<T, Space::extent>(space.size())),
        free(zeroed_buffer<T, free_extent>(space.free_size())) {}

  /// Exchanges one lane's values and the parts of its density with another point's.
  void swap_lane(std::size_t lane, point& other, std::size_t other_lane) {
    pair_up(other, [&](T& ours, T& theirs) { swap_lanes(ours, lane, theirs, other_lane); });
  }
  /// The same for these lanes of both.
  void swap_lanes_with(typename T::mask lanes, point& other) {
    pair_up(other, [lanes](T& ours, T& theirs) { swap_where(lanes, ours, theirs); });
  }

 private:
  void pair_up(point& other, auto visit) {
    const std::span ours(values);
    T* const theirs = other.values.data();
    for (std::size_t i = 0; i < ours.size(); ++i) visit(ours[i], theirs[i]);
    visit(this->parts.prior, other.parts.prior);
    visit(this->parts.likelihood, other.parts.likelihood);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
