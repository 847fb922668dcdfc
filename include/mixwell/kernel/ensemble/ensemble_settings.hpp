// The settings of `ensemble`, and the number and order of walkers that follow from them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <mixwell/core/error.hpp>
#include <mixwell/core/if_used.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// How often each move is chosen, relative to the others. One that is left out is never chosen.
struct move_weights {
  double stretch = 0;       ///< along the line through one other walker
  double differential = 0;  ///< by a share of the difference of two others
  double snooker = 0;       ///< along the line through one other, by as much as two more differ along it
  double hop = 0;           ///< by the whole difference of two others, which can lead to another mode
  double leap = 0;          ///< a stretch by orders of magnitude, which frees a walker from a minor mode
};

struct ensemble_settings {
  std::optional<std::int64_t> walkers = {};  ///< in each ensemble: three for each dimension, and 16 or more
  std::int64_t ensembles = 4;                ///< independent of each other
  move_weights moves = {.differential = 0.7, .snooker = 0.2, .hop = 0.05, .leap = 0.05};
  double scatter = 0;        ///< the sd of noise added to every start, on the unconstrained scale
  double stretch_scale = 2;  ///< the most by which a stretch multiplies or divides a distance
  /// By default 2.38 / sqrt(2 d), or less if warm-up finds that too long.
  std::optional<double> differential_scale = {};
  double snooker_scale = 1.7;
};

namespace detail {

/// Slot s is a walker of ensemble s % `ensembles`. The first half of the slots take the second as their
/// partners, and the second the first, so a pack seldom holds both.
struct ensemble_layout {
  static constexpr std::int64_t fewest_walkers = 6;  ///< a snooker move takes three partners from one half

  std::size_t dimension, ensembles, walkers;

  /// Enough walkers for `chains`, if that is given, and always enough to mix.
  ensemble_layout(const ensemble_settings& given, std::size_t free_size, std::optional<std::size_t> chains)
      : dimension(free_size), ensembles(static_cast<std::size_t>(given.ensembles)) {
    if (given.walkers) {
      walkers = static_cast<std::size_t>(*given.walkers);
      require(walkers >= 2 * dimension, "ensemble: too few walkers: ", dimension,
              " dimensions need at least ", 2 * dimension, " in each ensemble, got ", walkers,
              ". Leave walkers out to have enough");
      require(chains.value_or(0) <= slots(), "ensemble: .chains is the number of walkers to report, and ",
              ensembles, " ensembles of ", walkers, " are too few walkers for ", chains.value_or(0));
    } else if (chains) {
      walkers = std::max({std::size_t{8}, (2 * dimension) + 2, 2 * ((*chains - 1) / (2 * ensembles) + 1)});
    } else {
      walkers = std::max<std::size_t>(16, ((3 * dimension) + 3) / 4 * 4);
    }
  }

  [[nodiscard]] std::size_t slots() const { return ensembles * walkers; }
  /// The slots in each half.
  [[nodiscard]] std::size_t half() const { return slots() / 2; }
};

template <class = if_used>
void check_moves(const move_weights& moves) {
  for (const auto& [name, weight] : {std::pair{"stretch", moves.stretch},
                                     {"differential", moves.differential},
                                     {"snooker", moves.snooker},
                                     {"hop", moves.hop},
                                     {"leap", moves.leap}}) {
    require(weight >= 0 && weight <= 1e300, "ensemble: the weight of the ", name,
            " move must be finite and not negative, got ", weight);
  }
  require(moves.stretch + moves.differential + moves.snooker + moves.leap > 0,
          "ensemble: stretch, differential, snooker or leap must have a weight above 0",
          moves.hop > 0 ? ", because hops alone keep the walkers on a lattice" : "");
}

template <class = if_used>
void check_settings(const ensemble_settings& given) {
  if (const auto walkers = given.walkers) {
    require(*walkers >= ensemble_layout::fewest_walkers, "ensemble: too few walkers: each ensemble needs ",
            ensemble_layout::fewest_walkers, " or more, and two for each dimension, got ", *walkers);
    require(*walkers % 2 == 0 && *walkers <= 1'000'000,
            "ensemble: walkers must be an even number up to a million, got ", *walkers);
  }
  require(given.ensembles >= 1 && given.ensembles <= 10'000,
          "ensemble: ensembles must be from 1 to 10,000, got ", given.ensembles);
  check_moves(given.moves);
  require(given.scatter >= 0 && std::isfinite(given.scatter),
          "ensemble: scatter must be finite and not negative, got ", given.scatter);
  require(given.stretch_scale > 1 && given.stretch_scale <= 1e6,
          "ensemble: stretch_scale must be above 1 and at most a million, got ", given.stretch_scale);
  for (const auto& [name, scale] : {std::pair{"differential_scale", given.differential_scale.value_or(1)},
                                    {"snooker_scale", given.snooker_scale}}) {
    require(scale > 0 && std::isfinite(scale), "ensemble: ", name, " must be positive and finite, got ",
            scale);
  }
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
