// The warm-up of an ensemble: it shortens steps that fail, and waits for walkers that lag behind.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <mixwell/adapt/ensemble/walker_tally.hpp>
#include <mixwell/adapt/tuner.hpp>
#include <mixwell/core/if_used.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class ensemble_tuner {
 public:
  /// `longest` is the differential move's best scale on a Gaussian. It is never exceeded.
  ensemble_tuner(double longest, bool tunes_scale) : longest_(longest), tunes_scale_(tunes_scale) {}

  template <class Mover>
  std::int64_t pool(movers_span<Mover> movers) {
    constexpr std::int64_t interval = 16;
    const walker_totals totals(movers.size(), [&](std::size_t i) -> const Mover& { return *movers[i]; });
    if (totals.transitions == 0) return interval;
    review(totals, movers[0]->layout.dimension);
    const double scale = tuned(movers[0]->differential_scale, totals);
    for (Mover* mover : movers) {
      mover->differential_scale = scale;
      mover->tally = {};
    }
    return interval;
  }

  /// Once the log density has stopped rising, the run's own look for drift begins.
  [[nodiscard]] bool settled() const { return settled_; }

  /// A walker on a minor peak does not drift, yet may leap off it in time. One that is low by right, in a
  /// wide mode or a long tail, never will, so patience has a limit.
  [[nodiscard]] bool wants_more() const { return lagging_ && transitions_ < 8192; }

  template <class Mover>
  static void freeze(movers_span<Mover> movers) {
    for (Mover* mover : movers) mover->tally = {};
  }

  void serialize(auto& archive) { archive(level_, transitions_, settled_, lagging_); }

 private:
  [[nodiscard]] double tuned(double scale, const walker_totals& totals) const {
    // A Gaussian accepts more than this at the longest scale, so only other shapes get a shorter one.
    constexpr double least_acceptance = 0.2;
    constexpr auto kind = static_cast<std::size_t>(walker_move::differential);
    const double excess =
        (totals.taken[kind] - (least_acceptance * totals.tried[kind])) / (totals.tried[kind] + 100);
    return tunes_scale_ ? std::clamp(scale * std::exp(excess), longest_ / 20, longest_) : scale;
  }

  template <class = if_used>
  void review(const walker_totals& totals, std::size_t dimension) {
    const double level = median_of(totals.heights);
    settled_ = settled_ || level <= level_;
    level_ = level;
    // On a Gaussian, fewer than one draw in a million is so low.
    lagging_ = *std::min_element(totals.heights.begin(), totals.heights.end()) <
               level - 10 - (5 * log_density_spread(dimension));
    transitions_ += totals.transitions;
  }

  double longest_, level_ = -infinity, transitions_ = 0;
  bool tunes_scale_, settled_ = false, lagging_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
