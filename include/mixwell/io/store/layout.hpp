// How a run's draws are cut into arrays and chunks.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/io/draw_statistics.hpp>
#include <mixwell/io/store/node_names.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// What a store may claim. See docs/store-format.md.
struct store_limits {
  static constexpr std::size_t metadata_bytes = 1 << 28;
  static constexpr std::size_t variables = 1 << 16;
  static constexpr std::size_t scalars = 1 << 26;
  static constexpr std::size_t axes = 8;
  static constexpr std::size_t node_bytes = 128;
  static constexpr std::size_t elements_per_chunk = 32;
  static constexpr std::size_t draws_per_chunk = 1 << 20;
  static constexpr double values_per_chunk_row = 0x1p31;  ///< chains × draws per chunk × scalars
};

/// Stan's statistics, and one more that ArviZ checks.
inline constexpr std::size_t max_depth_statistic = statistic_names.size();
inline constexpr auto stored_statistic_names = [] {
  std::array<std::string_view, max_depth_statistic + 1> all{};
  std::ranges::copy(statistic_names, all.begin());
  all[max_depth_statistic] = max_depth_statistic_name;
  return all;
}();

[[nodiscard]] constexpr bool is_boolean_statistic(std::size_t statistic) {
  return statistic == diverging_statistic || statistic == max_depth_statistic;
}

/// One variable or statistic. Its elements are cut into blocks, and each block's draws into chunks.
struct stored_array {
  variable declared;  ///< its offset is its first column in a row of draws
  std::string node;
  std::vector<std::size_t> block_shape = {};
  bool statistic = false;
  bool boolean = false;
  std::int64_t first_chunk = 0;  ///< a statistic that came with a later kernel has none before
  /// For each block: a checksum of its full chunks' checksums, and that of its last, unfilled chunk.
  std::vector<std::uint32_t> full_sums = {}, tail_sums = {};
  bool sharded = false;  ///< whether the chunks of all its blocks share a file; never in format 1

  static constexpr std::size_t beyond = SIZE_MAX;

  [[nodiscard]] std::string key() const { return (statistic ? "sample_stats/" : "posterior/") + node; }
  [[nodiscard]] double fill() const { return boolean ? 0 : not_a_number; }

  [[nodiscard]] std::size_t blocks_along(std::size_t axis) const {
    return (declared.shape[axis] + block_shape[axis] - 1) / block_shape[axis];
  }
  /// Numbered with the first axis fastest, as the elements are.
  [[nodiscard]] std::size_t blocks() const {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < block_shape.size(); ++axis) count *= blocks_along(axis);
    return count;
  }

  [[nodiscard]] std::size_t block_of(std::size_t column) const {
    std::size_t element = column - declared.offset;
    std::size_t block = 0;
    for (std::size_t axis = 0, stride = 1; axis < block_shape.size(); stride *= blocks_along(axis++)) {
      block += element % declared.shape[axis] / block_shape[axis] * stride;
      element /= declared.shape[axis];
    }
    return block;
  }

  /// A block's columns in Zarr's order, with the last axis fastest. Some may be `beyond` the array's edge.
  [[nodiscard]] std::vector<std::size_t> columns(std::size_t block) const {
    std::vector<std::size_t> found{declared.offset};
    for (std::size_t axis = 0, stride = 1; axis < block_shape.size(); stride *= declared.shape[axis++]) {
      const std::size_t first = block % blocks_along(axis) * block_shape[axis];
      block /= blocks_along(axis);
      for (const std::size_t column : std::exchange(found, {})) {
        for (std::size_t i = first; i < first + block_shape[axis]; ++i)
          found.push_back(column == beyond || i >= declared.shape[axis] ? beyond : column + (i * stride));
      }
    }
    return found;
  }

  [[nodiscard]] std::string chunk_key(std::int64_t chunk, std::size_t block) const {
    std::string text = key() + "/c.0." + std::to_string(chunk);
    for (std::size_t axis = 0; axis < block_shape.size(); block /= blocks_along(axis++))
      text += '.' + std::to_string(sharded ? 0 : block % blocks_along(axis));
    return text;
  }
};

[[nodiscard]] inline stored_array statistic_array(std::size_t statistic, std::size_t quantities,
                                                  std::int64_t first_chunk) {
  const std::string name(stored_statistic_names[statistic]);
  return {{name, {}, quantities + statistic}, name,        {},  true,
          is_boolean_statistic(statistic),    first_chunk, {0}, {0}};
}

/// A scalar's chunk has 256 kB, or up to 2 MB if the run is to be long: the last chunk is padded, but each
/// file costs a flush. One chunk of everything, which is held in memory, has at most 32 MB.
[[nodiscard]] inline std::int64_t default_draws_per_chunk(std::size_t chains, std::size_t quantities,
                                                          std::int64_t planned_draws) {
  const auto wanted =
      static_cast<std::size_t>(std::clamp(static_cast<double>(planned_draws) * chains / 16, 0x1p15, 0x1p18));
  const std::size_t values =
      std::min(wanted, (std::size_t{1} << 22) / (quantities + stored_statistic_names.size()));
  return static_cast<std::int64_t>(std::bit_floor(std::max<std::size_t>(1, values / chains)));
}

[[nodiscard]] inline std::vector<stored_array> posterior_arrays(const names& quantities) {
  const std::vector<std::string> nodes = node_names(quantities.variables());
  std::vector<stored_array> arrays;
  for (const variable& each : quantities.variables()) {
    stored_array array{each, nodes[arrays.size()]};
    std::size_t room = store_limits::elements_per_chunk;
    for (const std::size_t length : each.shape) {
      // Blocks of even length waste the least at the edge.
      const std::size_t pieces = (length + room - 1) / room;
      array.block_shape.push_back(pieces == 0 ? 1 : (length + pieces - 1) / pieces);
      room = pieces > 1 ? 1 : room / array.block_shape.back();
    }
    array.full_sums = array.tail_sums = std::vector<std::uint32_t>(array.blocks());
    array.sharded = array.blocks() > 1;
    arrays.push_back(std::move(array));
  }
  return arrays;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
