// One pack of a tempered run: another kernel's mover, at a temperature in each lane.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>

#include <mixwell/adapt/tempering/ladder.hpp>
#include <mixwell/kernel/mover.hpp>
#include <mixwell/kernel/tempering/stepping_stones.hpp>
#include <mixwell/kernel/tempering/swapper.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Rung r of chain c is slot r × chains + c. A band is the fewest packs that hold whole rungs: with eight
/// chains, one rung. The inner kernel is bound and tuned as if each band were a run of its own, because the
/// shape that suits the posterior can be far from that of the prior.
template <class Inner, lane_number T>
struct rung_mover {
  using number = T;

  heap_array<Inner> untuned, inner;  ///< one of each, held so that any mover can be replaced
  placement place;
  stone_sums<T> colder, hotter;  ///< for the stones on either side
  std::int64_t tuning_steps = 0;
  ladder rungs;      ///< in the first pack only
  swapper<T> swaps;  ///< the same

  template <class Kernel, class View>
  rung_mover(const Kernel& kernel, const View& view) : place(view.place()) {
    placement in_band = place;
    in_band.first_slot %= packs_in_band(place) * T::width;
    View stand_in(view.target(), in_band);
    inner = untuned = heap_array<Inner>(1, [&](std::size_t /*i*/) { return make_mover(kernel, stand_in); });
  }

  [[nodiscard]] static std::size_t packs_in_band(const placement& where) {
    return std::lcm(where.chains, T::width) / T::width;
  }

  /// The view has them from the next transition on.
  void take_temperatures(const ladder& given) {
    for (std::size_t lane = 0; lane < place.slots; ++lane) {
      const std::size_t rung = place.group(lane);
      const double own = given.beta[rung];
      beta_.set_lane(lane, own);
      colder.power.set_lane(lane, rung > 0 ? (given.beta[rung - 1] - own) / 2 : 0);
      hotter.power.set_lane(lane, rung < given.gaps.size() ? (given.beta[rung + 1] - own) / 2 : 0);
    }
    changed_ = true;
  }

  template <class View, class Phase>
  void advance(View& view, generator_for<View>& random, std::int64_t count, Phase phase, auto emit) {
    if (std::exchange(changed_, false)) view.set_inverse_temperature(beta_);
    if constexpr (std::same_as<Phase, tuning_phase>) tuning_steps += count;
    mixwell::advance(inner[0], view, random, count, phase, emit);
  }

  void serialize(archive& archive) {
    archive(inner, colder, hotter, tuning_steps, rungs, swaps, beta_, changed_);
  }
  /// The rest changes only where the rungs meet, and some of it grows with the run.
  void serialize_moved(archive& archive) { archive(inner, tuning_steps, changed_); }

 private:
  T beta_ = 1;
  bool changed_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
