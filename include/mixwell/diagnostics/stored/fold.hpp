// Sums over zero-padded arrays, written so that they vectorise without reordering arithmetic.
#pragma once

#include <array>
#include <bit>
#include <cstddef>

#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Independent partial results: enough to hide the latency of an addition on the widest registers.
inline constexpr std::size_t fold_width = 32;

[[nodiscard]] constexpr std::size_t whole_folds(std::size_t size) {
  return (size + fold_width - 1) / fold_width * fold_width;
}

/// The sum of `term(i)` for i below `size`, which is a multiple of `fold_width`.
template <class Term>
[[nodiscard]] double fold_sum(std::size_t size, Term term) {
  std::array<double, fold_width> partial{};
  for (std::size_t i = 0; i < size; i += fold_width) {
    for (std::size_t k = 0; k < fold_width; ++k) {
      partial[k] += term(i + k);
    }
  }
  for (std::size_t k = 0; k < 8; ++k) {
    partial[k] = (partial[k] + partial[k + 8]) + (partial[k + 16] + partial[k + 24]);
  }
  return ((partial[0] + partial[4]) + (partial[2] + partial[6])) +
         ((partial[1] + partial[5]) + (partial[3] + partial[7]));
}

inline constexpr std::size_t tile = 8;

/// Entry (r, c) sums x[i + r] x[i + offset + c] over i = 0, 8, 16, ... and over `count` series that start
/// `stride` apart. Each series of `length` values must be followed by 7 zeros.
[[nodiscard, gnu::noinline]] inline auto tile_products(const double* series, std::size_t length,
                                                       std::size_t count, std::size_t stride,
                                                       std::size_t offset) {
  using row = lanes<tile>;
  std::array<row, tile> sums{};
  for (std::size_t s = 0; s < count; ++s) {
    const double* x = series + s * stride;
    for (std::size_t i = 0; i + offset < length; i += tile) {
      const row later = row::load(x + i + offset);
      for (std::size_t r = 0; r < tile; ++r) {
        sums[r] = fma(later, x[i + r], sums[r]);
      }
    }
  }
  return std::bit_cast<std::array<std::array<double, tile>, tile>>(
      sums);  // a copy, so that the sums can stay in registers
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
