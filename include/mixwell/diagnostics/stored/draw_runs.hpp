// The run-length encoding of draws that is sorted in their place.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include <mixwell/diagnostics/stored/draws.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Consecutive equal draws, in 12 bytes. A Metropolis chain has several times fewer runs than draws.
struct run_of_draws {
  std::array<std::uint32_t, 2> value_bits;  ///< a `double` member would pad the struct to 16 bytes
  std::uint32_t extent;                     ///< the index of the first draw and the length; see `run_codec`

  [[nodiscard]] static run_of_draws from_value(double value, std::uint32_t extent = 0) {
    return {.value_bits = std::bit_cast<std::array<std::uint32_t, 2>>(value), .extent = extent};
  }
  [[nodiscard]] double get_value() const { return std::bit_cast<double>(value_bits); }
};

/// Draws are indexed half chain by half chain, and then come the middle draws of chains of odd length. An
/// index takes the high bits of `extent` and the length the others, so a longer run is stored as several.
class run_codec {
 public:
  run_codec() = default;
  /// `draw_count` is from 1 to 2^32 - 1.
  explicit run_codec(std::size_t draw_count)
      : length_bits_(static_cast<unsigned>(std::countl_zero(static_cast<std::uint32_t>(draw_count)))) {}

  [[nodiscard]] std::size_t get_index(const run_of_draws& run) const { return run.extent >> length_bits_; }
  [[nodiscard]] std::size_t get_length(const run_of_draws& run) const {
    return (run.extent & ((1U << length_bits_) - 1)) + 1;
  }

  /// Calls `consume(runs)` for one block of draws after another. Each block is encoded at `output`, and
  /// `consume` returns where the next one goes. `max_block_size` runs fit there, or all remaining draws do.
  void encode(const chains_view& draws, run_of_draws* output, auto consume) const {
    const std::size_t half_length = draws.length() / 2;
    const std::size_t block_size = std::min(max_block_size, std::size_t{1} << length_bits_);
    for (std::size_t h = 0; h < 2 * draws.count(); ++h) {
      for (std::size_t i = 0; i < half_length; i += block_size) {
        const std::span block(draws.half(h) + i, std::min(block_size, half_length - i));
        output = consume(encode_block(block, (h * half_length) + i, output));
      }
    }
    for (std::size_t c = 0; c < draws.count() && draws.length() % 2 == 1; ++c) {
      output = consume(
          encode_block({draws.chain(c) + half_length, 1}, (2 * draws.count() * half_length) + c, output));
    }
  }

  static constexpr std::size_t max_block_size = 1024;

 private:
  // Free of branches, since whether a draw repeats cannot be predicted.
  [[gnu::noinline]] std::span<run_of_draws> encode_block(std::span<const double> x, std::size_t first_index,
                                                         run_of_draws* output) const {
    const unsigned length_bits = length_bits_;
    std::size_t run_count = 0;
    std::uint32_t repeat_count = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const std::uint32_t index = static_cast<std::uint32_t>(first_index + i) - repeat_count;
      output[run_count] = run_of_draws::from_value(x[i], (index << length_bits) | repeat_count);
      const auto is_last = static_cast<std::uint32_t>(i + 1 == x.size() || x[i + 1] != x[i]);
      run_count += is_last;
      repeat_count = (repeat_count + 1) & (is_last - 1);
    }
    return {output, run_count};
  }

  unsigned length_bits_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
