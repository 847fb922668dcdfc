// The warm-up of the gradient kernels: an approach, windows that learn the metric, and last the step size.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <mixwell/adapt/hamiltonian/metric_learner.hpp>
#include <mixwell/adapt/hamiltonian/step_pool.hpp>
#include <mixwell/adapt/tuner.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Works on movers with a member `tuning`, a `pack_tuning`. `T` holds a batch of jumps, whatever their width.
/// After the approach, lengths are in rounds: the transitions in which the chains make eight between them.
template <lane_number T>
class hamiltonian_tuner {
  using stage = warm_up_stage;

 public:
  template <class Mover>
  hamiltonian_tuner(const tuning_goal& goal, movers_span<Mover> movers, std::optional<std::int64_t> length)
      : hamiltonian_tuner(goal, length.value_or(never), tunings(movers)) {}

  template <class Mover>
  std::int64_t pool(movers_span<Mover> movers) {
    return settled() ? never : learn(tunings(movers));
  }
  [[nodiscard]] bool settled() const { return stage_ == stage::frozen; }
  /// Whether its windows have already looked for drift.
  [[nodiscard]] bool steady() const { return steady_; }
  template <class Mover>
  void freeze(movers_span<Mover> movers) {
    if (!settled()) enter(stage::frozen, tunings(movers));
  }

  void serialize(archive& archive) {
    archive(steps_, metric_, stage_, window_, windows_, now_, window_end_, round_end_, last_end_, level_,
            steady_);
  }

 private:
  static constexpr std::int64_t approach_window = 4;

  template <class Mover>
  [[nodiscard]] static heap_array<pack_tuning*> tunings(movers_span<Mover> movers) {
    return {movers.size(), [&](std::size_t i) { return &movers[i]->tuning; }};
  }

  [[gnu::cold, gnu::noinline]] hamiltonian_tuner(const tuning_goal& goal, std::int64_t length,
                                                 pack_tunings all)
      : goal_(goal),
        given_(all[0]->of_first_lane()),
        steps_(all, goal),
        size_(all[0]->metric.size()),
        chains_(all[0]->place.chains),
        length_(length),
        round_(static_cast<std::int64_t>((narrow_width + chains_ - 1) / chains_)) {
    if (!goal.adapt) return;
    for (pack_tuning* pack : all) {
      pack->log = window_log(size_, pack->width, (most_jumps(size_) + chains_ - 1) / chains_);
      pack->evidence.resize(pack->width);
      pack->caution.fill(1);
      pack->set_steps(given_.step_size, 0, false);
      pack->stage = stage_ = stage::approach;
    }
  }

  [[gnu::noinline]] std::int64_t learn(pack_tunings all) {
    now_ = all[0]->log.transitions;
    if (stage_ != stage::approach && now_ >= round_end_) {
      const double grace = windows_ > 0 ? 7 : infinity;
      if (steps_.learn(all, stage_ == stage::sizing ? 0 : grace) && stage_ == stage::sizing &&
          length_ == never)
        window_end_ = std::min(last_end_, now_ + (std::max<std::int64_t>(window_, 48) * round_));
      round_end_ = now_ + round_;
      publish(all);
    }
    if (now_ >= window_end_) {
      if (stage_ == stage::approach) {
        end_approach_window(all);
      } else if (stage_ == stage::windows) {
        end_window(all);
      } else {
        enter(stage::frozen, all);
      }
      if (settled()) return never;
      for (pack_tuning* pack : all) pack->log.restart();
    }
    return std::max<std::int64_t>(1, (stage_ == stage::approach ? window_end_ : round_end_) - now_);
  }

  /// Long trajectories are wasted while the metric is rough.
  void publish(pack_tunings all) const {
    steps_.publish(all, metric_.duration, stage_ == stage::windows ? 2 * static_cast<double>(window_) : 1e6);
  }

  void end_approach_window(pack_tunings all) {
    const pooled_window<T> window(all);
    const std::size_t transitions = (std::min<std::size_t>(3 * size_, 96) + chains_ - 1) / chains_;
    const double change = metric_.refit(all, std::max<std::size_t>(approach_window, transitions), goal_.form);
    // In equilibrium the log density changes by about the root of the dimension.
    const double noise = 1 + std::sqrt(static_cast<double>(size_));
    const auto gain = [](const lane_window& lane) { return lane.last_log_density - lane.first_log_density; };
    const auto climbs = [&](const lane_window& lane) { return gain(lane) > 3 * noise ? 1 : 0; };
    const bool arrived = change < 2 && window.mean(gain) < noise && window.mean(climbs) < 0.05;
    ++windows_;
    if (arrived || windows_ >= 60 * round_ || now_ >= length_ / 3) {
      enter(goal_.keep ? stage::frozen : stage::windows, all);
      return;
    }
    // Momentum carries chains along valleys that the metric has not caught.
    for (pack_tuning* pack : all)
      pack->mean_steps = std::exp2(std::min(5.0, static_cast<double>(windows_ + 2) / 4));
    window_end_ = now_ + approach_window;
  }

  void end_window(pack_tunings all) {
    const auto size = static_cast<double>(size_);
    const std::int64_t length = all[0]->log.length;
    const double level = pooled_window<T>(all).mean([](const lane_window& lane) {
      return lane.log_density_sum;
    }) / static_cast<double>(length);
    const bool drifting =
        std::abs(level - std::exchange(level_, level)) > 1 + (std::sqrt(size) * metric_.misfit / 2);
    const double change =
        metric_.refit(all, static_cast<std::size_t>(windows_++ > 0 ? length * 3 / 2 : length), goal_.form);
    steps_.follow_metric(metric_.frequency, change);
    // The harder the target, the longer the run will be, and the more a good metric is worth.
    const double steps = std::max(1.0, steps_.steps_in(metric_.duration));
    const double for_dense = steps > 1.5 && 2 * size_ <= most_jumps(size_) ? size / 4 : 0;
    const double enough = std::max(for_dense, std::min(64.0, 6 * steps * metric_.misfit));
    // A stiff chain may be on its way out of a funnel, which its short steps make slow.
    const bool has_stiff_chain = std::ranges::any_of(
        all, [](const pack_tuning* pack) { return std::ranges::max(pack->stiffness) > 0; });
    const bool agreed =
        !drifting && !has_stiff_chain && change < 1.5 && static_cast<double>(window_) >= enough;
    const std::int64_t next = 2 * window_;
    if (length_ == never ? !agreed && next <= 512 && windows_ < 12
                         : now_ + (next * round_) <= length_ / 5 * 4) {
      window_ = next;
      window_end_ = now_ + (window_ * round_);
      publish(all);
      return;
    }
    // What still drifts after the longest window is for R-hat to report.
    steady_ = all[0]->whole;
    enter(stage::sizing, all);
  }

  [[gnu::noinline]] void enter(stage next, pack_tunings all) {
    if (std::exchange(stage_, next) == stage::approach) {
      level_ = pooled_window<T>(all).mean([](const lane_window& lane) { return lane.last_log_density; });
      steps_.start(all);
      windows_ = 0;
    }
    window_ = next == stage::windows ? 8 : std::clamp<std::int64_t>(window_, 12, 96);
    window_end_ = next == stage::sizing && length_ != never ? length_ : now_ + (window_ * round_);
    round_end_ = now_ + round_;
    last_end_ = now_ + (400 * round_);
    publish(all);
    for (pack_tuning* pack : all) {
      pack->stage = next;
      if (next != stage::frozen) continue;
      pack->log = {};
      if (!goal_.keep) continue;
      pack->metric = given_.metric;
      pack->set_steps(given_.step_size, given_.duration, given_.fitted);
    }
  }

  tuning_goal goal_;
  hamiltonian_tuning given_;
  step_pool<std::conditional_t<lane_number<T>, step_search, T>> steps_;
  metric_learner<T> metric_;
  std::size_t size_, chains_;
  std::int64_t length_, round_;
  std::int64_t window_ = 0, windows_ = 0;  // its length, and how many there have been in this stage
  std::int64_t now_ = 0, window_end_ = approach_window, round_end_ = 0, last_end_ = 0;
  double level_ = 0;  // the mean log density of the last window
  stage stage_ = stage::frozen;
  bool steady_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
