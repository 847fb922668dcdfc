// Sorts runs of repeated draws by value, in close to linear time.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <mixwell/core/buffer.hpp>
#include <mixwell/diagnostics/stored/draw_runs.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Sorts by a whole-number key that grows linearly with the value, and is long enough that few runs share
/// one. Those few are compared; if wild tails make them many, the cost is still n log n.
class radix_sorter {
 public:
  /// Sorts `runs`, whose values lie in [low, high]. The result is in one of the two arrays, and is returned.
  std::span<run_of_draws> operator()(std::span<run_of_draws> runs, std::span<run_of_draws> spare, double low,
                                     double high) {
    const auto wanted_bits = static_cast<unsigned>(std::bit_width(runs.size())) + 8;
    const unsigned passes = (wanted_bits + 10) / 11;
    const unsigned bits = (wanted_bits + passes - 1) / passes;
    const std::size_t digits = std::size_t{1} << bits;
    // Halving keeps the widest range finite; the narrowest get one key.
    const double steep = (std::ldexp(1.0, static_cast<int>(passes * bits)) - 1) / (high / 2 - low / 2);
    const double slope = std::isfinite(steep) ? steep : 0;
    const auto key = [=](const run_of_draws& run) {
      return static_cast<std::size_t>(static_cast<std::int64_t>((run.get_value() / 2 - low / 2) * slope));
    };

    places_.make_room(passes * digits);
    std::fill_n(places_.data(), passes * digits, 0);
    for (const run_of_draws& run : runs) {
      const std::size_t whole = key(run);
      for (std::size_t pass = 0; pass < max_passes && pass < passes; ++pass) {
        ++places_[pass * digits + ((whole >> (pass * bits)) & (digits - 1))];
      }
    }
    for (unsigned pass = 0; pass < passes; ++pass) {
      std::uint32_t* place = &places_[pass * digits];
      for (std::uint32_t digit = 0, total = 0; digit < digits; ++digit) {
        place[digit] = std::exchange(total, total + place[digit]);
      }
      for (const run_of_draws& run : runs) {
        spare[place[(key(run) >> (pass * bits)) & (digits - 1)]++] = run;
      }
      std::swap(runs, spare);
    }

    for (std::size_t i = 1; i < runs.size(); ++i) {
      if (runs[i].get_value() < runs[i - 1].get_value()) [[unlikely]] {
        const std::size_t shared = key(runs[i]);
        std::size_t first = i - 1;
        while (first > 0 && key(runs[first - 1]) == shared) {
          --first;
        }
        while (i + 1 < runs.size() && key(runs[i + 1]) == shared) {
          ++i;
        }
        std::sort(&runs[first], &runs[i] + 1,
                  [](const auto& a, const auto& b) { return a.get_value() < b.get_value(); });
      }
    }
    return runs;
  }

 private:
  static constexpr std::size_t max_passes = 4;  // for 2^32 runs; a known bound lets the loop unroll
  scratch_array<std::uint32_t> places_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
