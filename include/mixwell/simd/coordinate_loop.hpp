// Loops over the coordinates of vectors of lanes. A single chain takes a register of coordinates at a time.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Where a loop over vectors of `T` stands. It reads and writes `Number`s: one coordinate of every chain, or
/// neighbouring coordinates of the only one.
template <lane_number T, lane_number Number>
struct loop_place {
  static constexpr bool neighbours = T::width < Number::width;

  std::size_t index;

  // Register by register: for AVX2, GCC copies a whole pack in halves of registers, and the next load stalls.
  [[gnu::always_inline]] Number operator()(const T* vector) const {
    return Number::load(reinterpret_cast<const double*>(vector + index));
  }
  [[gnu::always_inline]] void set(T* vector, const Number& value) const {
    value.store(reinterpret_cast<double*>(vector + index));
  }

  /// From a vector that all chains share.
  [[gnu::always_inline]] Number operator()(const double* shared) const {
    return neighbours ? Number::load(shared + index) : Number(shared[index]);
  }
  /// A number or mask that is the same for all coordinates.
  template <class Same>
  [[gnu::always_inline]] const auto& everywhere(const Same& same) const {
    if constexpr (neighbours) {
      return same.parts[0];
    } else {
      return same;  // NOLINT(bugprone-return-const-ref-from-parameter)
    }
  }
};

template <lane_number T>
[[nodiscard, gnu::always_inline]] inline double horizontal_sum(const T& x) {
  std::array<double, T::width> values{};
  x.store(values.data());
  for (std::size_t half = T::width / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) values[i] += values[half + i];
  }
  return values[0];
}

template <lane_number T, std::size_t... Sum>
[[gnu::always_inline]] inline std::array<T, sizeof...(Sum)> sum_across(std::index_sequence<Sum...> /*sums*/,
                                                                       std::size_t size, auto body) {
  std::array<T, sizeof...(Sum)> sums{};
  std::size_t i = 0;
  if constexpr (T::width == 1) {
    using several = lanes<narrow_width>;
    if (size >= several::width) {
      [[maybe_unused]] std::array<several, sizeof...(Sum)> shares{};
      for (; i + several::width <= size; i += several::width) body(loop_place<T, several>{i}, shares[Sum]...);
      sums = {horizontal_sum(shares[Sum])...};
    }
  } else if constexpr (T::width == register_width && sizeof...(Sum) > 0 && sizeof...(Sum) < 4) {
    // So few sums would each wait for their last term.
    std::array<T, sizeof...(Sum)> odd{};
    for (; i + 2 <= size; i += 2) {
      body(loop_place<T, T>{i}, sums[Sum]...);
      body(loop_place<T, T>{i + 1}, odd[Sum]...);
    }
    ((sums[Sum] += odd[Sum]), ...);
  }
  for (; i < size; ++i) body(loop_place<T, T>{i}, sums[Sum]...);
  return sums;
}

/// Calls `body(at, sums...)` to cover `size` coordinates, and returns what it added to each of the sums.
/// Flatten the caller: in a large program GCC would otherwise call `body` for each coordinate.
template <lane_number T, std::size_t Sums = 0>
[[gnu::always_inline]] inline std::array<T, Sums> across(std::size_t size, auto body) {
  return sum_across<T>(std::make_index_sequence<Sums>{}, size, body);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
