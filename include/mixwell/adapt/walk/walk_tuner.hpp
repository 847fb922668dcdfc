// Tunes a random walk: first its shape, by sweeps along axes, and then its size, by the acceptance rate.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include <mixwell/adapt/plain_algebra.hpp>
#include <mixwell/adapt/tuner.hpp>
#include <mixwell/adapt/walk/axis_sweep.hpp>
#include <mixwell/adapt/walk/step_factor.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// One pack's tuning, and what learns it.
template <lane_number T>
struct walk_tuning {
  T size = 1;
  step_factor factor;
  placement place;
  bool noisy = false;                       ///< so that each step of a sweep takes two transitions
  std::optional<axis_sweep<T>> sweep = {};  ///< while the shape is being learned
  std::int64_t sizing_steps = -1;           ///< counts from 0 while the size is being learned

  /// Aims at 0.44 in one dimension, falling to 0.234 (Gelman, Roberts and Gilks 1996).
  void learn_size(const typename T::mask& live, const T& accepted) {
    const double goal = 0.234 + (0.206 / static_cast<double>(factor.diagonal.size()));
    const double gain = 4 / static_cast<double>(++sizing_steps + 4);
    const T changed = size * select(accepted > 0, 1 + (gain * (1 - goal)), 1 / (1 + (gain * goal)));
    size = select(live, changed, size);
  }

  void serialize(archive& archive) { archive(size, factor, sweep, sizing_steps); }
};

/// Works on movers with a member `tuning`, a `walk_tuning`.
class walk_tuner {
 public:
  static constexpr std::int64_t sizing_length = 200;

  /// Leaves the movers as they are.
  walk_tuner() = default;

  template <class Mover>
  [[gnu::cold]] walk_tuner(movers_span<Mover> movers, std::optional<std::int64_t> length) {
    const auto& first = movers[0]->tuning;
    if (length && first.noisy) *length /= 2;
    const Eigen::VectorXd reach = begin_search(first.factor, first.size.lane(0), first.place.chains, length);
    for (Mover* mover : movers)
      mover->tuning.sweep.emplace(reach, mover->tuning.place).begin(*search_, ones(reach.size()));
  }

  template <class Mover>
  [[gnu::cold]] std::int64_t pool(movers_span<Mover> movers) {
    while (search_) {
      std::int64_t remaining = 0;
      for (Mover* mover : movers) remaining = std::max(remaining, mover->tuning.sweep->remaining());
      if (remaining > 0) return remaining;
      const Eigen::VectorXd rescale = search_->learn(gather(movers));
      for (Mover* mover : movers) mover->tuning.sweep->begin(*search_, rescale);
      if (search_->finished()) adopt_shape(movers);
    }
    const std::int64_t taken = movers[0]->tuning.sizing_steps;
    settled_ = taken < 0 || taken >= sizing_length;
    return settled_ ? never : sizing_length - taken;
  }

  [[nodiscard]] bool settled() const { return settled_; }

  [[nodiscard]] bool searching() const { return search_.has_value(); }
  /// Whether the chains have been through a window without climbing.
  [[nodiscard]] bool arrived() const { return !search_ || search_->arrived(); }

  /// The best guess so far at the target's covariance, once the chains have arrived.
  template <class Mover>
  [[nodiscard, gnu::cold]] step_factor shape(movers_span<Mover> movers) const {
    return search_ ? step_factor(search_->sd(), search_->basis().factor(search_->sd()))
                   : movers[0]->tuning.factor;
  }

  /// Ends the search with a covariance that was found in another way.
  template <class Mover>
  [[gnu::cold]] void adopt(movers_span<Mover> movers, const step_factor& factor) {
    adopt_shape(movers);
    for (Mover* mover : movers) {
      mover->tuning.factor = factor;
      mover->tuning.size = 2.38 / std::sqrt(factor.diagonal.size());
      mover->tuning.sizing_steps = sizing_length / 10;  // which lowers the gain
    }
  }

  /// Gives each group of slots one size.
  template <class Mover>
  [[gnu::cold]] void freeze(movers_span<Mover> movers) {
    if (search_) {
      search_->measure(gather(movers).reach);
      adopt_shape(movers);
    }
    if (movers[0]->tuning.sizing_steps < 0) return;
    const placement& last = movers.back()->tuning.place;
    heap_array<double> sizes(last.first_slot + last.slots);
    for (Mover* mover : movers) {
      std::memcpy(&sizes[mover->tuning.place.first_slot], &mover->tuning.size,
                  mover->tuning.place.slots * sizeof(double));
    }
    for (std::size_t first = 0; first < sizes.size(); first += last.chains) {
      sizes[first] = middle_mean({&sizes[first], std::min(last.chains, sizes.size() - first)});
    }
    for (Mover* mover : movers) {
      auto& tuning = mover->tuning;
      for (std::size_t lane = 0; lane < tuning.place.slots; ++lane)
        tuning.size.set_lane(lane, sizes[tuning.place.group(lane) * last.chains]);
      tuning.sizing_steps = -1;
    }
  }

  void serialize(auto& archive) { archive(search_, settled_); }

 private:
  /// Returns the first reach along each axis.
  [[gnu::cold, gnu::noinline]] Eigen::VectorXd begin_search(const step_factor& factor, double size,
                                                            std::size_t chains,
                                                            std::optional<std::int64_t> length) {
    const Eigen::Index dimension = factor.diagonal.size();
    Eigen::VectorXd reach = factor.diagonal;
    for (Eigen::Index k = 0; k < dimension; ++k) reach[k] *= size * std::sqrt(dimension);
    const auto sweeps =
        length ? std::optional((*length - std::min(*length / 5, 5 * sizing_length)) / dimension) : length;
    search_.emplace(dimension, chains, factor.correlated() ? axes(factor.lower()) : axes(), sweeps);
    return reach;
  }

  template <class Mover>
  [[nodiscard, gnu::cold]] window_record gather(movers_span<Mover> movers) const {
    window_record record = search_->empty_record();
    for (Mover* mover : movers) mover->tuning.sweep->report(record, mover->tuning.place);
    return record;
  }

  // Sizes start at the best for a Gaussian, 2.38 / sqrt(dimension), times each lane's reach beside the
  // pool's.
  template <class Mover>
  [[gnu::cold]] void adopt_shape(movers_span<Mover> movers) {
    const Eigen::VectorXd& sd = search_->sd();
    const step_factor factor = shape(movers);
    for (Mover* mover : movers) {
      auto& tuning = mover->tuning;
      for (std::size_t lane = 0; lane < tuning.place.slots; ++lane) {
        double log_ratio = 0;
        for (Eigen::Index k = 0; k < sd.size(); ++k)
          log_ratio += std::log(std::abs(tuning.sweep->reach(k, lane)) / (2 * sd[k]));
        tuning.size.set_lane(
            lane, std::exp(log_ratio / static_cast<double>(sd.size())) * 2.38 / std::sqrt(sd.size()));
      }
      tuning.factor = factor;
      tuning.sweep.reset();
      tuning.sizing_steps = 0;
    }
    search_.reset();
  }

  std::optional<shape_search> search_;
  bool settled_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
