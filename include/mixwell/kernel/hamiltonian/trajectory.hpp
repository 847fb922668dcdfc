// A trajectory of a set length and the Metropolis test at its end (Duane et al. 1987; Neal 2011).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <mixwell/adapt/hamiltonian/pack_tuning.hpp>
#include <mixwell/kernel/hamiltonian/leap.hpp>
#include <mixwell/kernel/hamiltonian/leapfrog.hpp>
#include <mixwell/kernel/metropolis.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `greedy` also accepts any rise in density. That is no valid kernel, but it is a quick way in from afar.
template <class View, class T = typename View::number>
[[gnu::noinline]] hamiltonian_transition<T> follow_trajectory(View& view, basic_generator<T>& random,
                                                              leapfrog<T>& path, const pack_tuning& tuning,
                                                              const T& step_size, std::int64_t steps,
                                                              bool greedy = false) {
  hamiltonian_transition<T> info;
  const stride<T> by(step_size, T::load(tuning.fitted.data()));
  path.start(view, tuning.metric, random);
  auto active = view.live();
  for (; steps > 0 && any(active); --steps) active = path.step(view, tuning.metric, by, active, info);
  info.log_ratio = select(active, path.initial_energy - path.energy, -infinity);
  typename T::mask accepted = accepts(info.log_ratio, random);
  if (greedy) accepted |= active & (path.found.log_density > view.log_density());
  view.move_to(accepted, view.proposal(), path.found, path.gradient);
  info.accepted = accepted;
  info.accept_stat = select(info.log_ratio > -700, exp(max(min(info.log_ratio, 0), -700)), 0);
  info.step_size = step_size;
  info.energy = select(accepted, path.energy, path.initial_energy);
  return info;
}

/// The rule of `hmc` and `mala`. All lanes share each length, so none waits. Lengths and step sizes follow
/// fixed, evenly spread sequences: each choice is a valid kernel, so they need not be random.
template <lane_number T>
class jittered_length {
 public:
  static constexpr bool has_shared_length = true;

  /// With 0 `steps`, their number comes from the tuning.
  jittered_length(int steps, std::size_t size) : steps_(steps), leap_(size) {}

  template <class View>
  hamiltonian_transition<T> operator()(View& view, basic_generator<T>& random, leapfrog<T>& path,
                                       const pack_tuning& tuning, const T& step_size) {
    // The additive sequence of the plastic number, which fills the square evenly.
    const double u = fraction(++count_ * 0xc13fa9a902a6328f);
    const double v = fraction(count_ * 0x91e10da5c79e7b1d);
    const bool tuned = tuning.jittered;
    double share = tuned ? 0.85 + (0.3 * u) : 1;
    std::int64_t steps = steps_;
    if (steps == 0) {
      if constexpr (requires { view.evaluate_far(); }) {
        if (tuning.stage != warm_up_stage::frozen) {
          leap_.learn(view.position());
        } else if (tuned) {
          leap_(view, random, tuning.metric);
        }
      }
      // Only directions that turn more than once can resonate, so short trajectories need little jitter.
      const double spread = std::min(0.5, 0.15 * tuning.mean_steps);
      const double length = tuning.mean_steps * (1 + (spread * ((2 * u) - 1)));
      steps = static_cast<std::int64_t>(std::clamp(length + 0.7, 1.0, most_steps));
      share = std::min(length / static_cast<double>(steps), tuned ? 1.15 : 1);
      // One long step suits a Gaussian core, but is nearly always rejected where a wide tail begins. So it is
      // taken in halves, and every other trajectory goes twice as far.
      if (tuned && steps == 1) {
        share /= 2;
        steps = v > 0.5 ? 4 : 2;
      }
    }
    // Now and then a short step, to enter and leave regions that are too stiff for the usual one.
    if (tuned && 12 * v < 1) share *= 0.25 + (0.3 * 12 * v);
    return follow_trajectory(view, random, path, tuning, share * step_size, steps);
  }

  [[nodiscard]] double get_max_tail_log_ratio() const { return leap_.get_max_log_ratio(); }

  void serialize(archive& archive) { archive(count_, leap_); }

 private:
  static constexpr double most_steps = 1024;

  static double fraction(std::uint64_t word) { return static_cast<double>(word >> 11) * 0x1p-53; }

  int steps_;
  std::uint64_t count_ = 0;
  leaper<T> leap_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
