// Random numbers for lanes that do not wait for each other.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <mixwell/random/variates.hpp>
#include <mixwell/random/xoshiro.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A lane's sequence moves on only when that lane is among those that draw. So a chain's nth number is the
/// same whatever its neighbours do, wherever a run is stopped, and at every width. The other lanes get
/// ordinary variates, which must not be used: they are those lanes' next ones.
template <lane_number T>
class lane_generator {
  using mask = typename T::mask;
  using word = detail::words<T>;

 public:
  /// Lane i serves chain `first_chain + i`.
  [[gnu::noinline]] lane_generator(std::uint64_t key, std::uint64_t first_chain)
      : bits_(detail::xoshiro<T>::seeded(
            [&](std::size_t lane) { return detail::subkey(key, first_chain + lane); })) {}

  /// On (0, 1), both ends left out.
  [[gnu::always_inline]] T uniform(const mask& drawing) { return detail::open_uniform(next(drawing)); }
  [[gnu::always_inline]] T exponential(const mask& drawing) {
    return -detail::log_in_range(uniform(drawing));
  }

  /// Overwrites `values` with standard normal variates in the lanes `drawing`, and leaves the others alone.
  void fill_normal(const mask& drawing, std::span<T> values) {
    // A single lane makes several pairs side by side; a wide pack makes one pair, a part at a time.
    constexpr std::size_t pairs = std::max<std::size_t>(1, narrow_width / T::width);
    constexpr std::size_t groups = std::max<std::size_t>(1, T::width / narrow_width);
    using narrow_words = std::array<detail::words<detail::variate_lanes>, 2 * groups>;
    for (std::size_t first = 0; first < values.size(); first += 2 * pairs) {
      const std::size_t count = std::min(2 * pairs, values.size() - first);
      std::array<word, 2 * pairs> drawn{};
      for (std::size_t i = 0; 2 * i < count; ++i) {
        drawn[i] = next(drawing);
        drawn[pairs + i] = next(drawing);
      }
      const auto inputs = std::bit_cast<narrow_words>(drawn);
      std::array<detail::variate_lanes, 2 * groups> outputs{};
      for (std::size_t group = 0; group < groups; ++group) {
        auto read = [&, at = group]() mutable { return inputs[std::exchange(at, at + groups)]; };
        detail::normal_law::draw(read, &outputs[group], groups);
      }
      const auto normals = std::bit_cast<std::array<T, 2 * pairs>>(outputs);
      for (std::size_t i = 0; i < count; ++i)
        values[first + i] = select(drawing, normals[(i / 2) + (i % 2 * pairs)], values[first + i]);
    }
  }

 private:
  [[gnu::always_inline]] word next(const mask& drawing) {
    detail::xoshiro<T> moved = bits_;
    const word result = moved();
    const auto keep = [&](std::size_t i) {
      return word::of(select(drawing, moved.state[i].as_number(), bits_.state[i].as_number()));
    };
    bits_ = {{keep(0), keep(1), keep(2), keep(3)}};
    return result;
  }

  detail::xoshiro<T> bits_;
};

}  // namespace mixwell::inline MIXWELL_ABI
