// What the walkers of an ensemble have done, for its warm-up and its warnings.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

enum class walker_move : std::uint8_t { stretch, differential, snooker, hop, leap };
inline constexpr std::array walker_move_names{"stretch", "differential", "snooker", "hop", "leap"};

/// Sums for one pack, since the tuner last looked.
template <lane_number T>
struct walker_tally {
  std::array<T, walker_move_names.size()> tried{0, 0, 0, 0, 0}, taken{0, 0, 0, 0, 0};
  T log_density = 0, transitions = 0;
};

/// The tallies of all packs.
struct walker_totals {
  double transitions;
  std::array<double, walker_move_names.size()> tried{}, taken{};
  std::vector<double> moves;    ///< each walker's accepted proposals
  std::vector<double> heights;  ///< each walker's mean log density

  /// `mover(i)` is that of pack i.
  template <class MoverOfPack>
  walker_totals(std::size_t packs, const MoverOfPack& mover)
      : transitions(mover(0).tally.transitions.lane(0)), moves(mover(0).layout.slots()), heights(moves) {
    for (std::size_t pack = 0, slot = 0; pack < packs; ++pack) {
      const auto& tally = mover(pack).tally;
      constexpr std::size_t width = decltype(tally.log_density)::width;
      for (std::size_t lane = 0; lane < width && slot < moves.size(); ++lane, ++slot) {
        heights[slot] = tally.log_density.lane(lane) / transitions;
        for (std::size_t kind = 0; kind < tried.size(); ++kind) {
          tried[kind] += tally.tried[kind].lane(lane);
          taken[kind] += tally.taken[kind].lane(lane);
          moves[slot] += tally.taken[kind].lane(lane);
        }
      }
    }
  }
};

/// The upper one, of an even number. There must be some.
template <class = if_used>
[[nodiscard]] double median_of(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// The sd of the log density of a Gaussian's draws.
[[nodiscard]] inline double log_density_spread(std::size_t dimension) {
  return std::sqrt(static_cast<double>(dimension) / 2);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
