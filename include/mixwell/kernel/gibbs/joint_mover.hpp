// Moves a discrete scalar together with the coordinates that pin it, as in a spike and slab prior.
//
// It is a mode jumping proposal (Tjelmeland and Hegstad 2001): change the scalar, find the mode of those
// coordinates, and draw around it. The same search from the proposal gives the density of the reverse move.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/kernel/gibbs/pinning_probe.hpp>
#include <mixwell/kernel/metropolis.hpp>
#include <mixwell/target/block/coordinate_density.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Target>
[[nodiscard]] std::vector<discrete_scalar> list_discrete_scalars(const Target& target) {
  std::vector<discrete_scalar> scalars;
  target.space().for_each([&](const auto& parameter, std::size_t offset, std::size_t /*free_offset*/) {
    if constexpr (discrete_constraint<decltype(parameter.constraint)>) {
      for (std::size_t i = 0; i < parameter.size(); ++i)
        scalars.push_back({offset + i, parameter.constraint.lowest, parameter.constraint.highest});
    }
  });
  return scalars;
}

template <class Target, lane_number T>
class joint_mover {
  using view_type = density_view<Target, T>;
  using density_type = coordinate_density<Target, T>;
  using mask = typename T::mask;

 public:
  T accepted_count = 0, proposal_count = 0;  ///< of the joint moves after warm-up
  density_log log;                           ///< the roundings, with a call for each step of one coordinate
  bool are_jumps_suspended = false;          ///< in warm-up only

  [[gnu::noinline]] joint_mover(const view_type& view, std::string_view kernel)
      : density_(view),
        discrete_(list_discrete_scalars(view.target())),
        plan_(discrete_.size(), view.dimension(scale::unconstrained)),
        probed_(plan_),
        search_(plan_.coordinates.size()),
        proposal_(plan_.coordinates.size()),
        kernel_(kernel),
        probe_index_(discrete_.size()),
        target_version_(view.get_target_version()) {
    density_type::for_each_movable(
        view.target(), [&](const auto& parameter, std::size_t /*offset*/, std::size_t free_offset) {
          for (std::size_t i = 0; i < parameter.free_size(); ++i) movable_.push_back(free_offset + i);
        });
  }

  [[nodiscard]] bool can_be_pinned() const { return !discrete_.empty() && !movable_.empty(); }
  [[nodiscard]] const joint_plan& get_plan() const { return plan_; }
  void set_plan(joint_plan plan) {
    plan_ = std::move(plan);
    update_is_active();
  }

  /// Returns the number of tuning steps after which `get_probed_plan` is complete.
  std::int64_t start_probe() {
    probed_ = {discrete_.size(), plan_.coordinates.size()};
    probe_index_ = 0;
    return static_cast<std::int64_t>(1 + ((discrete_.size() - 1) / get_probe_batch_size()));
  }
  [[nodiscard]] const joint_plan& get_probed_plan() const { return probed_; }

  template <class Phase>
  void step(view_type& view, basic_generator<T>& random, Phase /*phase*/) {
    if constexpr (std::same_as<Phase, tuning_phase>) {
      if (probe_index_ < discrete_.size()) probe_batch(view);
    }
    if (is_active_) sweep(view, random, std::same_as<Phase, frozen_phase>);
  }

  void serialize(archive& archive) {
    archive(plan_, probed_, probe_index_, are_jumps_suspended, accepted_count, proposal_count, log);
    update_is_active();
  }

 private:
  void update_is_active() {
    is_active_ = std::ranges::any_of(plan_.moves, [](const auto& move) { return !move.empty(); }) ||
                 std::ranges::any_of(plan_.coordinates, &coordinate_tuning::is_pinned);
  }

  /// A probe is spread over transitions, so that a time limit can end it.
  [[nodiscard]] std::size_t get_probe_batch_size() const { return 8 + (discrete_.size() / 32); }

  void load_state(view_type& view) {
    if (std::exchange(target_version_, view.get_target_version()) != view.get_target_version())
      discrete_ = list_discrete_scalars(view.target());
    density_.load(view, kernel_);
  }

  [[gnu::cold, gnu::noinline]] void probe_batch(view_type& view) {
    load_state(view);
    pinning_probe<density_type> probe(density_, movable_, view.live(), plan_, probed_);
    const std::size_t end = std::min(discrete_.size(), probe_index_ + get_probe_batch_size());
    for (; probe_index_ < end; ++probe_index_) probe.probe_scalar(probe_index_, discrete_[probe_index_]);
    density_.store();
  }

  [[gnu::noinline]] void sweep(view_type& view, basic_generator<T>& random, bool is_frozen) {
    load_state(view);
    for (std::size_t discrete = 0; discrete < discrete_.size(); ++discrete) {
      if (plan_.moves[discrete].empty() || (are_jumps_suspended && !is_frozen)) continue;
      const mask accepted = jump(discrete_[discrete], plan_.moves[discrete], view.live(), random);
      if (!is_frozen) continue;
      accepted_count += accepted;
      proposal_count += view.live();
    }
    for (const std::size_t coordinate : movable_) {
      if (plan_.coordinates[coordinate].is_pinned != 0) walk(coordinate, view.live(), random);
    }
    ++log.evaluations;
    density_.store();
  }

  /// Random-walk Metropolis at the smallest scale, the largest, and one between: the discrete state decides
  /// which of them suits.
  void walk(std::size_t coordinate, const mask& live, basic_generator<T>& random) {
    const coordinate_tuning& tuning = plan_.coordinates[coordinate];
    const double log_range = std::log(tuning.max_sd / tuning.min_sd);
    for (const T& fraction : {T(0), random.uniform(), T(1)}) {
      // 2.4 sd is the best step for a Gaussian (Gelman, Roberts and Gilks 1996).
      const T step = 2.4 * tuning.min_sd * exp(fraction * log_range) * random.normal();
      density_.set_trial_coordinate(coordinate, density_.get_coordinate(coordinate) + step);
      const T log_ratio = density_.evaluate_proposal(live, log) - density_.get_log_density();
      density_.accept_trial(accepts(log_ratio, random));
    }
  }

  static T propose_value(const discrete_scalar& scalar, const T& value, basic_generator<T>& random) {
    const T uniform = random.uniform();
    if (scalar.has_short_range())
      return scalar.add_offset(value, 1 + floor(uniform * (scalar.highest - scalar.lowest)));
    const T distance = floor(1 / sqrt(uniform));
    return scalar.add_offset(value, select(random.uniform() < 0.5, distance, -distance));
  }

  /// From the trial state, sets each coordinate in turn to `choose(coordinate, location, scale)` of a
  /// logistic distribution fitted to its conditional, and returns the log density of those choices. It clears
  /// the lanes of `active` where a fit fails, which rejects the move in both directions.
  T scan(std::span<const std::size_t> coordinates, mask& active, auto choose) {
    for (const std::size_t coordinate : coordinates)
      search_.fits[coordinate].sd = plan_.coordinates[coordinate].get_initial_spacing();
    if (coordinates.size() > 1) search_.find_mode(density_, coordinates, active);
    T log_proposal = 0;
    for (const std::size_t coordinate : coordinates) {
      const conditional_fit<T> fit =
          fit_conditional(density_, coordinate, search_.fits[coordinate].sd, active);
      active &= fit.is_converged();
      // The logistic distribution nearest to a normal has this scale, and its tails are heavier.
      const T logistic_scale = 0.58 * fit.sd;
      const T chosen = choose(coordinate, fit.mode, logistic_scale);
      density_.set_trial_coordinate(coordinate, chosen);
      const T distance = abs(chosen - fit.mode) / logistic_scale;
      log_proposal -= distance + mixwell::log(logistic_scale * square(1 + exp(-distance)));
    }
    return log_proposal;
  }

  /// Returns the lanes that accepted.
  mask jump(const discrete_scalar& scalar, std::span<const std::size_t> coordinates, const mask& live,
            basic_generator<T>& random) {
    const T value = density_.get_discrete(scalar.index);
    const T proposed = propose_value(scalar, value, random);
    mask active = live & scalar.contains(proposed);
    density_.set_trial_discrete(scalar.index, select(active, proposed, value));
    const T log_forward =
        scan(coordinates, active, [&](std::size_t coordinate, const T& location, const T& width) {
          return proposal_[coordinate] = fma(width, logit(random.uniform()), location);
        });
    density_.set_trial_discrete(scalar.index, value);
    const T log_reverse =
        scan(coordinates, active, [&](std::size_t coordinate, const T& /*location*/, const T& /*width*/) {
          return density_.get_coordinate(coordinate);
        });
    density_.set_trial_discrete(scalar.index, select(active, proposed, value));
    for (const std::size_t coordinate : coordinates)
      density_.set_trial_coordinate(coordinate, proposal_[coordinate]);
    const T log_ratio =
        density_.evaluate_proposal(active, log) - density_.get_log_density() + log_reverse - log_forward;
    // Under Metropolis's rule an indicator with even odds would alternate, and thinning by 2 would freeze it.
    const mask accepted = active & barker_rule::test(log_ratio, random);
    density_.accept_trial(accepted);
    return accepted;
  }

  density_type density_;
  std::vector<discrete_scalar> discrete_;
  std::vector<std::size_t> movable_;  // coordinates
  joint_plan plan_, probed_;
  mode_search<T> search_;
  heap_array<T> proposal_;
  std::string_view kernel_;
  std::size_t probe_index_;  // the next discrete scalar to probe
  std::uint64_t target_version_;
  bool is_active_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
