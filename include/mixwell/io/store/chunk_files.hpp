// Where a chunk is in its file. The chunks of all blocks of an array share one file, a Zarr shard
// (zarr-specs, "Sharding codec"), so the file count does not grow with the array's size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mixwell/io/store/manifest.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class chunk_file_layout {
 public:
  chunk_file_layout(const manifest& run, const stored_array& array)
      : array_(&array), chunk_bytes_(run.codec(array, 0).bytes() + sizeof(std::uint32_t)) {}

  [[nodiscard]] std::size_t get_blocks_per_file() const { return array_->sharded ? array_->blocks() : 1; }
  /// Without its checksum.
  [[nodiscard]] std::size_t get_chunk_size() const { return chunk_bytes_ - sizeof(std::uint32_t); }
  [[nodiscard]] std::size_t get_chunk_offset(std::size_t block) const {
    return array_->sharded ? block * chunk_bytes_ : 0;
  }
  [[nodiscard]] std::size_t get_index_offset() const { return get_blocks_per_file() * chunk_bytes_; }
  [[nodiscard]] std::size_t get_file_size() const {
    const std::size_t index_bytes = (2 * sizeof(std::uint64_t) * array_->blocks()) + sizeof(std::uint32_t);
    return get_index_offset() + (array_->sharded ? index_bytes : 0);
  }

  /// What ends a shard: each chunk's offset and size, with the last axis fastest, and a checksum.
  [[nodiscard]] std::vector<std::byte> encode_index() const {
    if (!array_->sharded) return {};
    std::vector<std::uint64_t> entries(2 * array_->blocks(), chunk_bytes_);
    for (std::size_t block = 0; block < array_->blocks(); ++block) {
      std::size_t entry = 0;
      for (std::size_t axis = 0, rest = block; axis < array_->block_shape.size();
           rest /= array_->blocks_along(axis++))
        entry = (entry * array_->blocks_along(axis)) + (rest % array_->blocks_along(axis));
      entries[2 * entry] = get_chunk_offset(block);
    }
    const auto view = std::as_bytes(std::span(entries));
    std::vector<std::byte> index(view.begin(), view.end());
    seal(index);
    return index;
  }

 private:
  const stored_array* array_;
  std::size_t chunk_bytes_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
