// The R of a QR factorisation, a row of data at a time, for a design with at most one group effect per row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/formula/rows.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// A row is (group's coefficient, `dense` other coefficients, constant). Orthogonal steps keep the sum of the
/// rows' squares at every point, with none of the cancellation of X'X. With the groups' columns first, R has
/// one such row per group, made by Givens rotations, and a triangle in the other columns, by Householder
/// reflections of a `Block` of rows at a time.
template <lane_number Block = lanes<wide_width>>
class triangle {
 public:
  triangle(std::size_t dense, std::size_t groups)
      : width_(dense + 2), groups_(groups), entries_((groups + dense + 1) * width_), block_(width_) {}

  /// Uses `row` up.
  [[gnu::noinline]] void add(std::size_t group, std::span<double> row) {
    // The squares of such numbers could underflow, or add up to infinity.
    for (const double x : row) sound_ = sound_ && (x == 0 || (std::abs(x) > 1e-100 && std::abs(x) < 1e100));
    if (row[0] != 0) rotate(&entries_[group * width_], row);
    for (std::size_t k = 1; k < width_; ++k) block_[k].set_lane(waiting_, row[k]);
    if (++waiting_ == Block::width) reflect();
  }

  /// Takes in the last rows. False if R cannot be trusted.
  [[nodiscard]] bool finish() {
    reflect();
    return sound_;
  }

  /// The groups' rows come first, and the last row holds only a constant.
  [[nodiscard]] double operator()(std::size_t row, std::size_t column) const {
    return entries_[(row * width_) + column];
  }

 private:
  static void rotate(double* kept, std::span<double> row) {
    const double length = std::sqrt((kept[0] * kept[0]) + (row[0] * row[0]));
    const double cosine = kept[0] / length;
    const double sine = row[0] / length;
    for (std::size_t k = 0; k < row.size(); ++k) {
      const double old = kept[k];
      kept[k] = (cosine * old) + (sine * row[k]);
      row[k] = (cosine * row[k]) - (sine * old);
    }
  }

  static double inner(const Block& a, const Block& b) {
    return sum_of_lanes(rows<lanes<1>, Block::width>::fold(a * b, 0));
  }

  [[gnu::noinline]] void reflect() {
    for (std::size_t k = 1; k < width_; ++k) {
      double* const kept = &entries_[(groups_ + k - 1) * width_];
      const double below = inner(block_[k], block_[k]);
      if (below < 1e-280) continue;  // at most the rounding error of a column that repeats others
      const double length = std::copysign(std::sqrt((kept[k] * kept[k]) + below), kept[k]);
      const double head = kept[k] + length;
      const Block normal = block_[k] * (1 / head);
      const double scale = head / length;
      for (std::size_t j = k + 1; j < width_; ++j) {
        const double share = scale * (kept[j] + inner(normal, block_[j]));
        kept[j] -= share;
        block_[j] -= share * normal;
      }
      kept[k] = -length;
    }
    std::fill(block_.begin(), block_.end(), Block(0));
    waiting_ = 0;
  }

  std::size_t width_, groups_;
  std::vector<double> entries_;
  heap_array<Block> block_;  // a column each
  std::size_t waiting_ = 0;
  bool sound_ = true;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
