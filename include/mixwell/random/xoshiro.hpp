// xoshiro256++ (Blackman and Vigna 2019), with a separate generator in every lane.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <mixwell/simd/words.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// One output of SplitMix64 (Steele, Lea and Flood 2014), which xoshiro's authors advise for seeding.
[[nodiscard]] constexpr std::uint64_t split_mix(std::uint64_t& counter) {
  std::uint64_t word = counter += 0x9e3779b97f4a7c15;
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

/// A key for the `index`th stream under `key`. It is not symmetric: (1, 2) and (2, 1) are unrelated.
[[nodiscard]] constexpr std::uint64_t subkey(std::uint64_t key, std::uint64_t index) {
  std::uint64_t counter = split_mix(key) + index;
  return split_mix(counter);
}

template <lane_number T>
struct xoshiro {
  using word = words<T>;

  std::array<word, 4> state;

  /// Lane i is seeded from `key_of(i)`.
  [[nodiscard]] static xoshiro seeded(auto key_of) {
    std::array<std::array<std::uint64_t, T::width>, 4> seeds{};
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      std::uint64_t counter = key_of(lane);
      for (auto& row : seeds) row[lane] = split_mix(counter);
    }
    return {std::bit_cast<std::array<word, 4>>(seeds)};
  }

  [[gnu::always_inline]] word operator()() {
    auto& [a, b, c, d] = state;
    const word result = rotate_left(a + d, 23) + a;
    const word shifted = b << 17;
    c = c ^ a;
    d = d ^ b;
    b = b ^ c;
    a = a ^ d;
    c = c ^ shifted;
    d = rotate_left(d, 45);
    return result;
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
