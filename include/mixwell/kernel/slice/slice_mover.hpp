// Slice sampling as a state machine, with one call of the density per tick and no lane waiting for another.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <mixwell/kernel/proposal/walk_proposer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A bracket that has shrunk to this share of its first width has found nothing, and the chain stays.
inline constexpr double narrowest_bracket = 1e-60;

/// One update in each lane, on a line where the state is at 0 and the first bracket is 1 wide (Neal 2003,
/// figures 3 and 5).
template <lane_number T>
struct bracket {
  using mask = typename T::mask;

  T low = 0, high = 0;
  T steps_down = 0, steps_up = 0;  ///< that may still be taken

  /// One uniform number places both the first bracket and the limits of its growth.
  [[gnu::always_inline]] void begin(const mask& lanes, const T& uniform, double most_steps) {
    const T place = uniform * (most_steps + 1);
    const T whole = min(floor(place), most_steps);
    low = select(lanes, whole - place, low);
    high = select(lanes, (whole - place) + 1, high);
    steps_down = select(lanes, whole, steps_down);
    steps_up = select(lanes, most_steps - whole, steps_up);
  }

  [[nodiscard, gnu::always_inline]] mask shrinking() const { return steps_down + steps_up == 0; }

  [[nodiscard, gnu::always_inline]] T next(const T& uniform) const {
    return select(steps_down > 0, low, select(steps_up > 0, high, fma(uniform, high - low, low)));
  }

  [[gnu::always_inline]] void learn(const T& point, const mask& inside) {
    const mask down = steps_down > 0;
    const mask up = (!down) & (steps_up > 0);
    // An end that is outside, or a miss within the bracket, becomes the end on its side.
    low = select(inside, select(down, low - 1, low), select(point < 0, point, low));
    high = select(inside, select(up, high + 1, high), select(point > 0, point, high));
    steps_down = select(down & inside, steps_down - 1, 0);
    steps_up = select(up, select(inside, steps_up - 1, 0), steps_up);
  }
};

/// A transition updates the state along each column of a random walk's factor in turn. Every lane takes the
/// same number of transitions, however many ticks that needs, so cheap regions gain no weight.
template <lane_number T>
class slice_mover {
  using mask = typename T::mask;

 public:
  /// The first bracket, in standard deviations. Any from 3 to 8 costs a Gaussian about five calls.
  static constexpr double best_width = 4.5;

  hastings_mover<walk_proposer<T>> walk;  ///< learns the directions and widths
  T sweeps = 0, exhausted = 0;            ///< after warm-up: transitions, and updates that ran out of steps

  slice_mover(walk_proposer<T> learner, double most_steps)
      : walk{std::move(learner)},
        direction_(static_cast<std::size_t>(walk.tuning.factor.diagonal.size())),
        most_steps_(most_steps) {}

  /// The first bracket's width for each unit of the walk's size.
  [[nodiscard]] static double width_per_size(std::size_t dimension) {
    return best_width * std::sqrt(dimension) / 2.38;
  }

  template <class View, class Phase>
  void advance(View& view, basic_generator<T>& random, std::int64_t count, Phase phase, auto&& emit) {
    if constexpr (std::same_as<Phase, tuning_phase>) {
      for (; count > 0 && walking(); --count) {
        for (std::size_t k = 0; k < direction_.size(); ++k) walk.step(view, random, phase);
        emit(view.live(), transition<T>{});
      }
    }
    if (count == 0) return;
    const T ran_out = sweep(view, random.by_lane(), count, emit);
    if constexpr (std::same_as<Phase, frozen_phase>) {
      sweeps += select(view.live(), count, 0);
      exhausted += ran_out;
    }
  }

  void serialize(archive& archive) { archive(walk, sweeps, exhausted); }

 private:
  [[nodiscard]] bool walking() const {
    const std::int64_t sized = walk.tuning.sizing_steps;
    return walk.tuning.sweep || (sized >= 0 && sized < walk_tuner::sizing_length);
  }

  template <class View>
  T sweep(View& view, lane_generator<T>& kept, std::int64_t count, auto& emit) {
    view.use(walk.on());
    lane_generator<T> random = kept;
    const T width = walk.tuning.size * width_per_size(direction_.size());
    const double most_steps = most_steps_;
    const auto last_axis = static_cast<double>(view.dimension() - 1);
    bracket<T> line;
    T left = select(view.live(), count, 0);
    T axis = 0;
    T depth = 0;  // of the slice below the state's log density
    T ran_out = 0;
    mask fresh(true);
    std::ranges::copy(view.position(), view.proposal().begin());
    for (mask active = left > 0; any(active); active = left > 0) {
      const T uniform = random.uniform(active);
      if (T::width > 1 || any(fresh)) {
        depth = select(fresh, random.exponential(fresh & active), depth);
        line.begin(fresh, uniform, most_steps);
      }
      const mask shrinking = line.shrinking();
      const T point = line.next(uniform);
      aim(view, fresh & active, axis, point * width);
      const T proposed = view.evaluate(active);
      const mask inside = view.log_density() - proposed < depth;
      view.accept(shrinking & inside);
      line.learn(point, inside);
      ran_out += inside & (!shrinking) & (line.high - line.low > most_steps + 0.5);

      const mask done = active & shrinking & (inside | (line.high - line.low < narrowest_bracket));
      const mask finished = done & (axis == last_axis);
      axis = select(finished, 0, axis + done);
      left -= finished;
      fresh = done | !active;
      if (any(finished)) emit(finished, transition<T>{});
    }
    kept = random;
    return ran_out;
  }

  /// Puts the proposal at `distance` along each lane's `axis`, which has changed in the lanes `turned`.
  template <class View>
  void aim(View& view, const mask& turned, const T& axis, const T& distance) {
    const step_factor& factor = walk.tuning.factor;
    const auto from = view.position();
    const auto to = view.proposal();
    if (factor.correlated()) {
      turn(turned, axis);
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = fma(distance, direction_[i], from[i]);
      return;
    }
    const double* const sd = factor.diagonal.data();
    if (to.size() > 3 * T::width) {
      shift(from.data(), to.data(), axis, distance);
      return;
    }
    T ahead = axis;
    for (std::size_t i = 0; i < to.size(); ++i, ahead -= 1)
      to[i] = select(ahead == 0, fma(distance, sd[i], from[i]), from[i]);
  }

  /// `aim` for a long proposal, which differs from the position only on the axes of the last tick.
  [[gnu::noinline]] void shift(const T* from, T* to, T axis, T distance) {
    const double* const sd = walk.tuning.factor.diagonal.data();
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      const auto i = static_cast<int>(aimed_.lane(lane));
      to[i] = from[i];
    }
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      const auto i = static_cast<int>(axis.lane(lane));
      to[i] = select(axis == i, fma(distance, sd[i], from[i]), from[i]);
    }
    aimed_ = axis;
  }

  void turn(T turned, T axis) {
    // Listing the lanes first costs one unpredictable branch, and not one for each lane.
    std::array<std::size_t, T::width + 1> listed;
    std::size_t count = 0;
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      listed[count] = lane;
      count += static_cast<std::size_t>(static_cast<int>(turned.lane(lane)));
    }
    for (std::size_t n = 0; n < count; ++n) {
      const mask one = lane_indices_ == listed[n];
      const auto column = static_cast<Eigen::Index>(axis.lane(listed[n]));
      for (std::size_t i = 0; i < direction_.size(); ++i)
        direction_[i] =
            select(one, walk.tuning.factor.at(static_cast<Eigen::Index>(i), column), direction_[i]);
    }
  }

  heap_array<T> direction_;
  T lane_indices_ = T::indices(), aimed_ = 0;
  double most_steps_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
