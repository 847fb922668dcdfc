// Random bits for moves that take a few nanoseconds, where the ordinary streams would be much of the cost.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <mixwell/core/archive.hpp>
#include <mixwell/random/xoshiro.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// One step of a generator waits for the last. So the shared words come from two registers of generators at
/// once, and those of the lanes are made inside the loop of moves, where there is other work to do meanwhile.
template <lane_number T, lane_number Wide = lanes<2 * narrow_width>>
class move_bits {
 public:
  static constexpr std::size_t most_shared = 256;

  /// To be copied into a loop, and back.
  xoshiro<T> by_lane{};

  /// The bits of `keys` are the seeds.
  [[gnu::cold]] void seed(const T& keys) {
    const auto key = [&](std::size_t lane) { return std::bit_cast<std::uint64_t>(keys.lane(lane)); };
    by_lane = xoshiro<T>::seeded([&](std::size_t lane) { return subkey(key(lane), 0); });
    wide_ = xoshiro<Wide>::seeded([&](std::size_t lane) { return subkey(key(0), 1 + lane); });
  }

  /// `count` words, at most `most_shared`, and after them one that may be read but not used.
  [[gnu::always_inline]] const std::uint64_t* shared(std::size_t count) {
    if (used_ + count > most_shared) refill();
    return &words_[std::exchange(used_, used_ + count)];
  }

  void serialize(archive& archive) {
    archive(by_lane, wide_, words_, used_);
    if (used_ > most_shared) archive::damaged();
  }

 private:
  [[gnu::noinline]] void refill() {
    xoshiro<Wide> next = wide_;
    for (std::size_t i = 0; i < most_shared; i += Wide::width) {
      const Wide made = next().as_number();
      std::memcpy(&words_[i], &made, sizeof made);
    }
    wide_ = next;
    used_ = 0;
  }

  xoshiro<Wide> wide_{};
  std::array<std::uint64_t, most_shared + 1> words_{};
  std::size_t used_ = most_shared;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
