// The tuning of the joint moves: which coordinates move with which discrete scalar, and their scales.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct discrete_scalar {
  std::size_t index;  ///< among the target's values
  double lowest, highest;

  /// In a short range any other value may be proposed; in a long one, mostly a neighbour.
  [[nodiscard]] bool has_short_range() const { return highest - lowest < 16; }

  /// `value + offset`, which wraps around in a short range, where `offset` must be positive.
  template <lane_number T>
  [[nodiscard]] T add_offset(const T& value, const T& offset) const {
    const T sum = value + offset;
    return has_short_range() ? select(sum > highest, sum - (highest - lowest + 1), sum) : sum;
  }

  template <lane_number T>
  [[nodiscard]] typename T::mask contains(const T& value) const {
    return (value >= lowest) & (value <= highest) & (abs(value) <= 0x1p52);
  }
};

struct coordinate_tuning {
  double min_sd = infinity, max_sd = 0;  ///< of its conditionals
  /// Its conditional depends so strongly on a discrete scalar that no one tuning of a random walk suits it.
  std::uint8_t is_pinned = 0;

  [[nodiscard]] bool has_sd() const { return min_sd <= max_sd; }
  [[nodiscard]] double get_initial_spacing() const { return has_sd() ? max_sd : 1; }

  void add_sd(double sd) {
    min_sd = std::min(min_sd, sd);
    max_sd = std::max(max_sd, sd);
  }

  void serialize(archive& archive) { archive(min_sd, max_sd, is_pinned); }
};

struct joint_plan {
  /// For each discrete scalar, the coordinates that move with it, in the order of their fits. Most have none.
  heap_array<std::vector<std::size_t>> moves;
  heap_array<coordinate_tuning> coordinates;

  joint_plan(std::size_t discrete_count, std::size_t coordinate_count)
      : moves(discrete_count), coordinates(coordinate_count) {}

  void add_to_move(std::size_t discrete, std::size_t coordinate) {
    std::vector<std::size_t>& move = moves[discrete];
    if (std::ranges::find(move, coordinate) == move.end()) move.push_back(coordinate);
  }

  /// Adds what the probe of another pack found.
  void merge(const joint_plan& other) {
    for (std::size_t discrete = 0; discrete < moves.size(); ++discrete) {
      // A union could hold two collinear coordinates, of which each pack kept another.
      if (other.moves[discrete].size() > moves[discrete].size()) moves[discrete] = other.moves[discrete];
    }
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      const coordinate_tuning& added = other.coordinates[i];
      coordinates[i].is_pinned |= added.is_pinned;
      if (!added.has_sd()) continue;
      coordinates[i].add_sd(added.min_sd);
      coordinates[i].add_sd(added.max_sd);
    }
  }

  /// A coordinate stays pinned, so that the random walks restart their tuning a finite number of times.
  void inherit_from(const joint_plan& earlier) {
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      const std::uint8_t is_pinned = coordinates[i].is_pinned | earlier.coordinates[i].is_pinned;
      if (!coordinates[i].has_sd()) coordinates[i] = earlier.coordinates[i];
      coordinates[i].is_pinned = is_pinned;
    }
  }

  void serialize(archive& archive) {
    archive(moves, coordinates);
    for (const std::vector<std::size_t>& move : moves) {
      if (!move.empty() && std::ranges::max(move) >= coordinates.size()) archive::damaged();
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
