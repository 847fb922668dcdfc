// The Castagnoli checksum (RFC 3720), which Zarr's crc32c codec appends to each chunk.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

static_assert(std::endian::native == std::endian::little, "a store needs a little-endian machine");

/// Entry [k][b] is what byte b adds when k more bytes follow it (Kounavis and Berry 2005).
inline constexpr auto crc32c_slices = [] {
  std::array<std::array<std::uint32_t, 256>, 16> table{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t sum = byte;
    for (int bit = 0; bit < 8; ++bit) sum = (sum >> 1) ^ ((sum & 1) * 0x82F63B78U);
    table[0][byte] = sum;
  }
  for (std::size_t k = 1; k < table.size(); ++k) {
    for (std::size_t byte = 0; byte < 256; ++byte)
      table[k][byte] = (table[k - 1][byte] >> 8) ^ table[0][table[k - 1][byte] & 0xFF];
  }
  return table;
}();

/// `before` is the checksum of the bytes that came earlier.
[[nodiscard]] inline std::uint32_t crc32c(std::span<const std::byte> bytes, std::uint32_t before = 0) {
  const auto slices = [](std::uint32_t word, std::size_t following) {
    const auto* const table = &crc32c_slices[following];
    return table[3][word & 0xFF] ^ table[2][(word >> 8) & 0xFF] ^ table[1][(word >> 16) & 0xFF] ^
           table[0][word >> 24];
  };
  std::uint32_t sum = ~before;
  std::array<std::uint32_t, 4> words{};
  for (; bytes.size() >= sizeof(words); bytes = bytes.subspan(sizeof(words))) {
    std::memcpy(words.data(), bytes.data(), sizeof(words));
    sum = (slices(words[3], 0) ^ slices(words[2], 4) ^ slices(words[1], 8)) ^ slices(words[0] ^ sum, 12);
  }
  for (const std::byte byte : bytes)
    sum = (sum >> 8) ^ crc32c_slices[0][(sum ^ std::to_integer<std::uint32_t>(byte)) & 0xFF];
  return ~sum;
}

/// Appends the checksum of `bytes` to them, and returns it.
inline std::uint32_t seal(std::vector<std::byte>& bytes) {
  const std::uint32_t sum = crc32c(bytes);
  const auto trailer = std::as_bytes(std::span(&sum, 1));
  bytes.insert(bytes.end(), trailer.begin(), trailer.end());
  return sum;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
