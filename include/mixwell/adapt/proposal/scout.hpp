// One pack's half of a survey: it spends the chains' calls on points of its own, and leaves them in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <mixwell/adapt/proposal/climber.hpp>
#include <mixwell/adapt/proposal/peak.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/random/generator.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

enum class errand : std::uint8_t {
  none,
  climb,  ///< to a peak
  weigh,  ///< draws from the proposal
  enter   ///< move each chain to the point in `tried` that the survey has picked for it
};

template <lane_number T>
struct scout {
  errand task = errand::none;
  std::int64_t steps = 0;  ///< since the survey last looked
  std::size_t wanted_climbers = 0;
  std::optional<peak> base = {};  ///< if the climbs are to start around it, and not from the chains
  std::vector<climber<>> climbers = {};
  std::vector<double> tried = {};  ///< each point's coordinates, and when weighing, then its log density

  /// For a climb or an entry. Returns the lanes that have a point to try.
  [[gnu::noinline]] typename T::mask propose(std::span<const T> start, const T& log_density, std::span<T> to,
                                             basic_generator<T>& random, const placement& place) {
    if (task == errand::enter) {
      for (std::size_t n = 0; n < tried.size(); ++n) to[n % to.size()].set_lane(n / to.size(), tried[n]);
      return typename T::mask(true);
    }
    if (climbers.size() < wanted_climbers) set_off(start, log_density, random, place);
    T busy = 0;
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = start[i];
    for (std::size_t lane = 0; lane < climbers.size(); ++lane) {
      if (climbers[lane].finished()) continue;
      const Eigen::VectorXd trial = climbers[lane].trial();
      for (std::size_t i = 0; i < to.size(); ++i) to[i].set_lane(lane, trial[i]);
      busy.set_lane(lane, 1);
    }
    return busy > 0;
  }

  [[gnu::noinline]] void learn(std::span<const T> proposal, const T& log_density, std::size_t chains) {
    ++steps;
    if (task == errand::enter) task = errand::none;
    for (std::size_t lane = 0; lane < chains; ++lane) {
      if (task == errand::weigh) {
        for (const T& value : proposal) tried.push_back(value.lane(lane));
        tried.push_back(log_density.lane(lane));
      } else if (lane < climbers.size() && !climbers[lane].finished()) {
        climbers[lane].learn(log_density.lane(lane));
      }
    }
  }

  void serialize(archive& archive) { archive(task, steps, wanted_climbers, base, climbers, tried); }

 private:
  // Climbs from one start would all be the same, so all but the first are scattered about it.
  void set_off(std::span<const T> start, const T& log_density, basic_generator<T>& random,
               const placement& place) {
    constexpr double hop = 5;  // standard deviations
    heap_array<T> offsets(start.size(), [&](std::size_t i) {
      if (base) return hop * random.normal();
      const bool shared = place.slots == 1 || start[i].lane(0) == start[i].lane(1 % T::width);
      return select(T::indices() + place.first_slot > 0, (shared ? 1 : 0) * fma(random.uniform(), 2, -1), 0);
    });
    if (base) base->shape.factor.colour(offsets.data());
    for (std::size_t lane = 0; lane < wanted_climbers; ++lane) {
      Eigen::VectorXd point(start.size());
      Eigen::VectorXd offset(start.size());
      for (std::size_t i = 0; i < start.size(); ++i) {
        point[i] = base ? base->shape.centre[i] : start[i].lane(lane);
        offset[i] = offsets[i].lane(lane);
      }
      climbers.emplace_back(point, base ? base->height : log_density.lane(lane), offset);
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
