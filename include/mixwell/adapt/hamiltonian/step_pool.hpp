// Finds the step size that each group of chains shares.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include <mixwell/adapt/hamiltonian/pack_tuning.hpp>
#include <mixwell/core/buffer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Stochastic approximation (Robbins and Monro 1951), with one update from all chains together. The rejection
/// rate grows as the square of the step, which gives the gain, so a few dozen rounds are enough.
struct step_search {
  double step = 1;
  double reach = 1;      ///< the share of a trajectory's usual length that walls leave room for
  double allowance = 1;  ///< the share of the wanted rejection rate that is left after alarms
  double rounds = 0;

  /// Returns whether alarms raised the target. A wall stops short steps as surely as long ones, so it
  /// shortens the trajectory and not the step.
  bool learn(const step_evidence& seen, double target_acceptance, double longest, bool heed_alarms) {
    if (seen.transitions == 0) return false;
    const double before = allowance;
    if (heed_alarms) allowance = std::max(0.1, allowance * std::pow(0.6, 8 * seen.alarms / seen.transitions));
    if (allowance < before) rounds = std::min(rounds, 8.0);
    const double wanted = (1 - target_acceptance) * allowance;
    const double gain = 1 / (++rounds + 1);
    const double surplus = ((wanted * seen.smooth) - seen.rejection) / (wanted * seen.transitions);
    step = std::clamp(step * std::exp(std::max(-0.7, 0.6 * gain * surplus)), 1e-100, longest);
    reach = std::clamp(reach * std::exp(3 * gain * (0.55 - (seen.blocked / seen.transitions))), 1e-100, 1.0);
    return allowance < before;
  }
};

template <class Search = step_search>
class step_pool {
 public:
  step_pool(pack_tunings all, const tuning_goal& goal)
      : searches_(all.back()->place.group(all.back()->place.slots - 1) + 1), goal_(goal) {}

  [[nodiscard]] std::size_t groups() const { return searches_.size(); }
  /// How many steps the reported chains take in this time.
  [[nodiscard]] double steps_in(double duration) const {
    return duration * searches_[0].reach / searches_[0].step;
  }

  /// Each group starts from the geometric mean of its lanes' steps.
  [[gnu::noinline]] void start(pack_tunings all) {
    for (std::size_t group = 0; group < groups(); ++group) {
      double sum = 0;
      double count = 0;
      each_lane(all, group, [&](const pack_tuning& pack, std::size_t lane) {
        if (pack.stiffness[lane] > 0) return;
        sum += std::log(pack.step_size[lane]);
        ++count;
      });
      searches_[group] = {.step = std::min(std::exp(sum / count), longest(group))};
    }
  }

  /// The metric has changed by the factor `change`, and its coordinates have grown by `frequency`.
  void follow_metric(double frequency, double change) {
    for (std::size_t group = 0; group < groups(); ++group) {
      Search& search = searches_[group];
      search.step = std::min(search.step * frequency, longest(group));
      search.rounds = change < 1.5 ? 3 : 0;
      if (change > 2) search.allowance = 1;
    }
  }

  /// Returns whether alarms raised a target. Those in the first `grace` rounds are put down to the tuning.
  [[gnu::noinline]] bool learn(pack_tunings all, double grace) {
    bool alarmed = false;
    for (std::size_t group = 0; group < groups(); ++group) {
      step_evidence sum;
      each_lane(all, group, [&](pack_tuning& pack, std::size_t lane) {
        const step_evidence own = std::exchange(pack.evidence[lane], {});
        if (pack.stiffness[lane] > 0) return;
        sum = {sum.transitions + own.transitions, sum.smooth + own.smooth, sum.rejection + own.rejection,
               sum.blocked + own.blocked, sum.alarms + own.alarms};
      });
      Search& search = searches_[group];
      alarmed |= search.learn(sum, goal_.target_acceptance, longest(group), search.rounds >= grace);
    }
    return alarmed;
  }

  [[gnu::noinline]] void publish(pack_tunings all, double duration, double most_steps) const {
    const double steps = steps_in(duration);
    for (std::size_t group = 0; group < groups(); ++group) {
      const Search& own = searches_[group];
      const double share = goal_.learns_length && group == 0 ? std::min(1.0, steps) : own.reach;
      each_lane(all, group, [&](pack_tuning& pack, std::size_t lane) {
        // Hotter groups share the metric, but its Gaussian is not theirs.
        pack.fitted[lane] = group == 0 ? 1 : 0;
        pack.step_size[lane] = share * own.step;
        pack.jittered = true;
        pack.mean_steps = std::clamp(steps, 1.0, most_steps);
      });
    }
  }

  void serialize(archive& archive) { archive(searches_); }

 private:
  [[nodiscard]] double longest(std::size_t group) const { return group == 0 ? goal_.longest_step : 1e100; }

  static void each_lane(pack_tunings all, std::size_t group, auto visit) {
    const placement& last = all.back()->place;
    const std::size_t width = all[0]->width;
    const std::size_t end = std::min(last.first_slot + last.slots, (group + 1) * last.chains);
    for (std::size_t slot = group * last.chains; slot < end; ++slot) visit(*all[slot / width], slot % width);
  }

  heap_array<Search> searches_;
  tuning_goal goal_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
