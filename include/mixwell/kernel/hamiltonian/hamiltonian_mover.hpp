// What `nuts`, `hmc` and `mala` do around each trajectory: check the gradient, feed warm-up, and keep count.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <mixwell/kernel/hamiltonian/dynamics_tally.hpp>
#include <mixwell/kernel/hamiltonian/trajectory.hpp>
#include <mixwell/target/check_gradient.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `Rule` makes one transition with the integrator.
template <lane_number T, class Rule>
class hamiltonian_mover {
 public:
  pack_tuning tuning;
  dynamics_tally<T> tally;

  hamiltonian_mover(pack_tuning start, int limit, bool guess_steps)
      : tuning(std::move(start)),
        path_(tuning.metric.size()),
        rule_(limit, tuning.metric.size()),
        guess_steps_(guess_steps) {}

  template <class View>
  hamiltonian_transition<T> step(View& view, basic_generator<T>& random, frozen_phase /*phase*/) {
    prepare(view);
    // A stiff chain alternates, so that it moves within its mode and is not slow if it has left that.
    // In a tree its short steps would make every lane wait.
    if constexpr (requires { requires Rule::has_shared_length; }) is_odd_ = !is_odd_;
    const T stiffness = is_odd_ ? max(T::load(tuning.stiffness.data()), 1) : T(1);
    const auto info = rule_(view, random, path_, tuning, T::load(tuning.step_size.data()) / stiffness);
    tally.add(view.live(), info, path_.calls);
    return info;
  }

  template <class View>
  [[gnu::noinline]] hamiltonian_transition<T> step(View& view, basic_generator<T>& random,
                                                   tuning_phase /*phase*/) {
    prepare(view);
    T step_size = T::load(tuning.step_size.data());
    if (tuning.stage == warm_up_stage::frozen) return rule_(view, random, path_, tuning, step_size);
    if (tuning.log.transitions == 0 && guess_steps_) step_size = first_steps(view.gradient().data());
    const T log_density = view.log_density();
    tuning.log.before(doubles(view.position()), doubles(view.gradient()));
    const auto info = tuning.stage == warm_up_stage::approach
                          ? follow_trajectory(view, random, path_, tuning, step_size,
                                              static_cast<std::int64_t>(tuning.mean_steps), true)
                          : rule_(view, random, path_, tuning, step_size * T::load(tuning.caution.data()));
    for (std::size_t lane = 0; lane < tuning.place.slots; ++lane) {
      lane_window& window = tuning.log.lanes[lane];
      if (tuning.log.length == 0) window.first_log_density = log_density.lane(lane);
      window.log_density_sum += window.last_log_density = view.log_density().lane(lane);
      if (info.leapfrog_steps.lane(lane) == 0) continue;
      tuning.learn(lane,
                   {info.accepted.lane(lane) > 0, info.at_wall.lane(lane) > 0, info.divergent.lane(lane) > 0,
                    1 - info.accept_stat.lane(lane), info.energy_error.lane(lane)});
    }
    tuning.log.after(doubles(view.position()), doubles(view.gradient()));
    tuning.log.gradients += static_cast<double>(path_.calls);
    return info;
  }

  [[nodiscard]] double get_max_tail_log_ratio() const {
    if constexpr (requires { rule_.get_max_tail_log_ratio(); }) return rule_.get_max_tail_log_ratio();
    return 0;
  }

  void serialize(archive& archive) { archive(tuning, tally, rule_, checked_, is_odd_); }

 private:
  static const double* doubles(const auto& values) { return reinterpret_cast<const double*>(values.data()); }

  template <class View>
  void prepare(View& view) {
    view.use(scale::unconstrained);
    if (checked_) return;
    if constexpr (requires { requires View::target_type::gradient_supplied; }) {
      require_right_gradient(view);
    } else {
      require_finite_gradient(view);
    }
    checked_ = true;
  }

  /// Steps that move no coordinate by much more than 1.
  T first_steps(const T* gradient) {
    T steepest = 1;
    for (std::size_t i = 0; i < tuning.metric.size(); ++i) steepest = max(steepest, abs(gradient[i]));
    const T steps = 1 / sqrt(steepest);
    steps.store(tuning.step_size.data());
    return steps;
  }

  leapfrog<T> path_;
  Rule rule_;
  bool guess_steps_;
  bool checked_ = false, is_odd_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
