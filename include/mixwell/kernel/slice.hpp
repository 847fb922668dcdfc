// Slice sampling by stepping out and shrinkage (Neal 2003), along the directions that warm-up learns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <mixwell/adapt/nested_tuner.hpp>
#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/core/findings.hpp>
#include <mixwell/kernel/compound/part.hpp>
#include <mixwell/kernel/random_walk.hpp>
#include <mixwell/kernel/slice/slice_mover.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct find_walk {
  auto& operator()(auto& mover) const { return mover.walk; }
};

/// A random walk's tuner, for transitions that are a step for each dimension.
template <class Mover>
struct slice_tuner : nested_tuner<find_walk, random_walk, Mover> {
  std::int64_t dimension;

  std::int64_t pool(movers_span<Mover> movers) {
    return 1 + ((slice_tuner::nested_tuner::pool(movers) - 1) / dimension);
  }
};

}  // namespace detail

/// A transition updates the state along each direction in turn, with about five calls of the density for
/// each.
class slice {
 public:
  /// With `width` given, or without `adapt`, it works on the declared scale; otherwise on the unconstrained
  /// one.
  struct settings {
    std::optional<double> width = {};  ///< of the first bracket, and of each step out: 1 without `adapt`
    std::int64_t max_steps = 100;      ///< out, in one update
    bool adapt = true;                 ///< learn directions and widths in warm-up, starting from `width`
  };

  static constexpr const char* name = "slice";
  static constexpr bool thread_safe = true;

  slice() : slice(settings{}) {}
  explicit slice(const settings& given) : settings_(given) {
    const double width = given.width.value_or(1);
    detail::require(width > 0 && width < infinity, "slice: width must be positive and finite, got ", width);
    detail::require(given.max_steps >= 1 && given.max_steps <= 1'000'000,
                    "slice: max_steps must be from 1 to a million, got ", given.max_steps);
  }

  template <continuous_view View>
  [[nodiscard]] detail::slice_mover<typename View::number> bind(const View& view) const {
    using mover = detail::slice_mover<typename View::number>;
    detail::require_exact_density<typename View::target_type>();
    const bool self_tuned = settings_.adapt && !settings_.width;
    if (!self_tuned) view.require_volume(name);
    const scale on = self_tuned ? scale::unconstrained : scale::declared;
    const std::size_t dimension = view.dimension(on);
    const double width = settings_.width.value_or(self_tuned ? mover::best_width : 1);
    const detail::step_factor factor(detail::ones(static_cast<Eigen::Index>(dimension)), {});
    return {{{width / mover::width_per_size(dimension), factor, view.place()}, on},
            static_cast<double>(settings_.max_steps)};
  }

  template <class Mover>
  [[nodiscard]] detail::slice_tuner<Mover> tuner(movers_span<Mover> movers,
                                                 std::optional<std::int64_t> length) const {
    const std::int64_t dimension = movers[0]->walk.tuning.factor.diagonal.size();
    if (length) length = std::min(*length, never / dimension) * dimension;
    return {{random_walk{{.adapt = settings_.adapt}}, movers, length}, dimension};
  }

  /// A proper density, at a fitting width, seldom uses up many steps; a flat direction always does.
  template <class Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    double sweeps = 0;
    double exhausted = 0;
    for (const Mover* mover : movers) {
      sweeps += detail::sum_of_lanes(mover->sweeps, mover->walk.tuning.place.reported());
      exhausted += detail::sum_of_lanes(mover->exhausted, mover->walk.tuning.place.reported());
    }
    if (settings_.max_steps < 50 || exhausted <= 0.9 * sweeps) return;
    found.warn("In nearly every transition, slice stepped out ", settings_.max_steps,
               " times and found no end to the slice. The density may be flat, "
               "and so improper: check the priors. If "
               "it is not, the width is far too small.");
  }

 private:
  settings settings_;
};

}  // namespace mixwell::inline MIXWELL_ABI
