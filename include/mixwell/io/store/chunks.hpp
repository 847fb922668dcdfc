// Rows of draws in memory, and their passage to and from the bytes of a chunk.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/memory.hpp>
#include <mixwell/io/store/crc32c.hpp>
#include <mixwell/io/store/layout.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// By chain, then draw, then column. That order does not depend on how chains are packed, and gives each
/// thread or rank a stretch of its own.
class row_block {
 public:
  row_block() = default;
  row_block(std::size_t chains, std::size_t draws, std::size_t columns)
      : columns_(columns), stride_((draws * columns) + stagger) {
    require_memory(static_cast<double>(chains * stride_ * sizeof(double)), "the draws of one chunk",
                   "give the store fewer draws_per_chunk");
    values_.reset(new double[chains * stride_]);
  }

  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] double* row(std::size_t chain, std::size_t draw) const {
    return values_.get() + (chain * stride_) + (draw * columns_);
  }

  void copy_from(const row_block& other, std::size_t chains, std::size_t draws) const {
    for (std::size_t chain = 0; chain < chains; ++chain)
      std::copy_n(other.row(chain, 0), draws * columns_, row(chain, 0));
  }

 private:
  static constexpr std::size_t stagger = 8;  // keeps the chains out of each other's cache sets

  std::unique_ptr<double[]> values_;  // NOLINT(modernize-avoid-c-arrays): a vector would touch every page
  std::size_t columns_ = 0, stride_ = 0;
};

/// The chunks of one block of one array.
class chunk_codec {
 public:
  chunk_codec(const stored_array& array, std::size_t block, std::size_t chains, std::int64_t draws_per_chunk)
      : columns_(array.columns(block)),
        chains_(chains),
        draws_(static_cast<std::size_t>(draws_per_chunk)),
        fill_(array.fill()),
        boolean_(array.boolean) {}

  [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }
  /// Without the checksum.
  [[nodiscard]] std::size_t bytes() const { return offset(chains_, 0, 0); }

  [[nodiscard]] double value(const std::vector<std::byte>& chunk, std::size_t chain, std::size_t draw,
                             std::size_t element) const {
    const std::byte* const from = &chunk[offset(chain, draw, element)];
    if (boolean_) return *from == std::byte{0} ? 0 : 1;
    double found = 0;
    std::memcpy(&found, from, sizeof(found));
    return found;
  }

  /// Makes a sealed chunk of the first `filled` draws, and returns its checksum.
  std::uint32_t encode(const row_block& rows, std::size_t filled, std::vector<std::byte>& chunk) const {
    chunk.reserve(bytes() + sizeof(std::uint32_t));
    chunk.resize(bytes());
    for (std::size_t chain = 0; chain < chains_; ++chain) {
      std::byte* const to = &chunk[offset(chain, 0, 0)];
      if (boolean_) {
        encode_chain<bool>(rows.row(chain, 0), rows.columns(), filled, to);
      } else {
        encode_chain<double>(rows.row(chain, 0), rows.columns(), filled, to);
      }
    }
    return seal(chunk);
  }

  void decode(const std::vector<std::byte>& chunk, std::size_t filled, const row_block& rows) const {
    for (std::size_t chain = 0; chain < chains_; ++chain) {
      for (std::size_t draw = 0; draw < filled; ++draw) {
        for (std::size_t i = 0; i < columns_.size(); ++i) {
          if (columns_[i] != stored_array::beyond)
            rows.row(chain, draw)[columns_[i]] = value(chunk, chain, draw, i);
        }
      }
    }
  }

 private:
  template <class Value>
  void encode_chain(const double* row, std::size_t row_size, std::size_t filled, std::byte* to) const {
    // Locals, because a write of bytes might change any member for all the compiler knows.
    const std::span columns(columns_);
    const auto fill = static_cast<Value>(fill_);
    const auto put = [&](Value value) {
      std::memcpy(std::exchange(to, to + sizeof(value)), &value, sizeof(value));
    };
    const bool consecutive =
        columns.size() > 1 && std::ranges::adjacent_find(columns, [](std::size_t a, std::size_t b) {
                                return b != a + 1;
                              }) == columns.end();
    for (std::size_t draw = 0; draw < filled; ++draw, row += row_size) {
      if (consecutive) {
        std::memcpy(to, row + columns[0], columns.size() * sizeof(double));
        to += columns.size() * sizeof(double);
      } else {
        for (const std::size_t column : columns)
          put(column == stored_array::beyond ? fill : static_cast<Value>(row[column]));
      }
    }
    for (std::size_t left = (draws_ - filled) * columns.size(); left > 0; --left) put(fill);
  }

  [[nodiscard]] std::size_t offset(std::size_t chain, std::size_t draw, std::size_t element) const {
    return ((((chain * draws_) + draw) * columns_.size()) + element) * (boolean_ ? 1 : sizeof(double));
  }

  std::vector<std::size_t> columns_;
  std::size_t chains_, draws_;
  double fill_;
  bool boolean_;
};

/// Ties chunks to their places, so that a sound one from elsewhere does not pass.
[[nodiscard]] inline std::uint32_t followed_by(std::uint32_t before, std::uint32_t chunk_sum) {
  return crc32c(std::as_bytes(std::span(&chunk_sum, 1)), before);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
