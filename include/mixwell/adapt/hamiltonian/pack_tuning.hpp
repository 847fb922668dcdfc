// One pack's tuning of a gradient kernel, and its record of warm-up. Both hold lanes as plain doubles, so
// that what pools them is compiled once for all widths.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include <mixwell/adapt/hamiltonian/window_log.hpp>
#include <mixwell/core/dynamics.hpp>
#include <mixwell/core/if_used.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/simd/register.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// After a quarter of its period, a point of a Gaussian is independent of where it began.
inline constexpr double quarter_period = std::numbers::pi / 2;
/// Going a little further offsets the correlation that rejections bring, and costs the squares little.
inline constexpr double overshoot = 1.15;

struct tuning_goal {
  bool adapt = true;
  bool keep = false;  ///< only bring the chains in, and then go back to the tuning that they came with
  metric_form form = metric_form::automatic;
  double target_acceptance = 0.8;
  double longest_step = overshoot * quarter_period;
  bool learns_length = false;
};

using per_lane_values = std::array<double, wide_width>;

/// Sums over one lane's transitions since its step size last changed.
struct step_evidence {
  double transitions = 0;
  double smooth = 0;     ///< those that met no wall or jump
  double rejection = 0;  ///< 1 - accept_stat, over the smooth ones
  double blocked = 0;    ///< those that met one, and stayed where they were
  double alarms = 0;     ///< 1 for a divergence, and less for an energy error that comes near one
};

struct lane_outcome {
  bool moved, at_wall, divergent;
  double rejection, energy_error;
};

enum class warm_up_stage : std::uint8_t {
  approach,  ///< short greedy trajectories, and a step size for each lane
  windows,   ///< the kernel itself, while the metric is learned
  sizing,    ///< only the step size changes
  frozen,
};

struct pack_tuning {
  metric_factor metric;
  per_lane_values step_size{};
  per_lane_values fitted{};  ///< 1 where the leapfrog is fitted to the metric's Gaussian, and else 0
  bool jittered = false;     ///< a step size that the user gave is not
  double mean_steps = 1;     ///< of a trajectory of `hmc`

  placement place;
  std::size_t width = 1;
  bool whole = true;  ///< false for a block, whose lanes see different conditionals

  warm_up_stage stage = warm_up_stage::frozen;
  window_log log = {};
  std::vector<step_evidence> evidence = {};
  per_lane_values caution{};  ///< shortens the steps of a lane that keeps rejecting
  /// For a lane that is left out of the pooled tuning, its frequency over that of the median chain; else 0.
  per_lane_values stiffness{};
  std::int64_t runaway = -1;  ///< a coordinate whose scale grew without bound

  void set_steps(double step, double duration, bool learned) {
    step_size.fill(step);
    fitted.fill(learned ? 1 : 0);
    jittered = learned;
    mean_steps = std::max(1.0, duration / step);
  }

  template <class = if_used>
  [[nodiscard]] hamiltonian_tuning of_first_lane() const {
    return {metric, step_size[0], mean_steps * step_size[0], fitted[0] != 0};
  }

  template <class = if_used>
  void learn(std::size_t lane, const lane_outcome& outcome) {
    log.lanes[lane].walls += outcome.at_wall ? 1 : 0;
    if (stage == warm_up_stage::approach) {
      const double growth = outcome.rejection < 0.1 ? 1.6 : 1;
      const double cut = outcome.energy_error > 100 ? 0.25 : 0.5;
      step_size[lane] = std::clamp(step_size[lane] * (outcome.moved ? growth : cut), 1e-100, 1e100);
      return;
    }
    step_evidence& own = evidence[lane];
    own.transitions += 1;
    if (outcome.at_wall) {
      own.blocked += outcome.moved ? 0 : 1;
    } else {
      own.smooth += 1;
      own.rejection += caution[lane] < 0.5 ? 1 : outcome.rejection;
      // Divergences that matter are too rare for a short warm-up to see, but their near misses are not.
      if (outcome.energy_error > 2) own.alarms += outcome.divergent ? 1 : 0.25;
      if (outcome.rejection > 0.99) caution[lane] *= 0.6;
    }
    if (outcome.moved) caution[lane] = std::min(1.0, 4 * caution[lane]);
  }

  void serialize(auto& archive) {
    archive(metric, step_size, fitted, jittered, mean_steps, stage, log, evidence, caution, stiffness,
            runaway);
  }
};

/// In the order of their slots.
using pack_tunings = std::span<pack_tuning* const>;

}  // namespace mixwell::inline MIXWELL_ABI::detail
