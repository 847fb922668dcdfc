// What a proposal that ignores the state keeps: its density at the state, and its largest weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <vector>

#include <mixwell/adapt/tuner.hpp>
#include <mixwell/core/buffer.hpp>
#include <mixwell/diagnostics/stored/pareto.hpp>
#include <mixwell/kernel/compound/part.hpp>
#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/simd/toss.hpp>
#include <mixwell/target/view/whole_view.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T, std::size_t Extent>
class importance_weights {
 public:
  T forward = 0;  ///< the proposal's log density at its last draw

  /// A block's weights have another constant at each step, so their tail cannot be judged.
  template <class View>
  importance_weights(const View& view, scale on)
      : point_(zeroed_buffer<T, Extent>(view.dimension(on))),
        watched_(T::indices() < (views_whole_target<View> ? view.place().reported() : 0)) {
    forget();
  }

  void forget() { point_[0] = not_a_number; }

  /// The proposal's log density at the state. `compute` is called only if something else has moved a chain.
  [[nodiscard]] const T& backward(const auto& view, auto compute) {
    typename T::mask moved(false);
    for (std::size_t i = 0; i < point_.size(); ++i) moved |= point_[i] != view.position()[i];
    if (any(moved)) backward_ = compute();
    return backward_;
  }

  template <class Phase>
  void learn(const auto& view, const transition<T>& info, const T& proposed, Phase /*phase*/) {
    backward_ = select(toss(info.accepted, T(0)), forward, backward_);
    for (std::size_t i = 0; i < point_.size(); ++i) point_[i] = view.position()[i];
    if constexpr (std::same_as<Phase, frozen_phase>) {
      count_ += watched_ & view.live();
      const auto large = watched_ & (proposed - forward > floor_);
      if (any(large)) [[unlikely]] {
        keep(select(large, proposed - forward, -infinity));
      }
    }
  }

  /// Pareto k-hat of the weights of all proposals since warm-up, or NaN if none stands out far enough to hold
  /// a chain back. `Find` leads from a mover to its weights.
  template <class Find, class Mover>
  [[nodiscard, gnu::cold]] static double tail_shape(movers_span<Mover> movers) {
    std::vector<indexed_weight> largest(tail + 1, {-infinity, 0});
    double count = 0;
    for (Mover* mover : movers) {
      const importance_weights& own = Find{}(*mover);
      count += sum_of_lanes(own.count_);
      for (std::size_t i = 0; i < own.size_; ++i) largest.push_back({own.largest_[i], largest.size()});
    }
    const auto total = static_cast<std::size_t>(count);
    const pareto_tail<> fitted(largest, std::min(tail, pareto_tail_length(total, 1)), total);
    const bool wide =
        !largest.empty() && largest.back().log_weight - largest.front().log_weight > std::log(4);
    return wide ? fitted.shape().k : not_a_number;
  }

  void serialize(archive& archive) {
    archive(point_, backward_, count_, largest_, size_, floor_);
    if (size_ >= largest_.size()) archive::damaged();
  }

 private:
  static constexpr std::size_t tail = 256;  // which puts k-hat's standard error near 0.1

  [[gnu::noinline]] void keep(T log_weights) {
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      if (log_weights.lane(lane) > floor_) largest_[size_++] = log_weights.lane(lane);
      if (size_ < largest_.size()) continue;
      std::nth_element(largest_.begin(), largest_.begin() + tail, largest_.end(), std::greater{});
      floor_ = largest_[tail];
      size_ = tail + 1;
    }
  }

  buffer<T, Extent> point_;
  T backward_ = 0, count_ = 0;
  typename T::mask watched_;
  heap_array<double> largest_{2 * tail};
  std::size_t size_ = 0;
  double floor_ = -infinity;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
