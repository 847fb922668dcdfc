// What a kernel sees of a continuous target: a point in each lane, a proposal, and their log densities.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/simd/toss.hpp>
#include <mixwell/target/calls/density_log.hpp>
#include <mixwell/target/concepts.hpp>
#include <mixwell/target/noise.hpp>
#include <mixwell/target/space/coordinates.hpp>
#include <mixwell/target/view/gradient_cache.hpp>
#include <mixwell/target/view/observer.hpp>
#include <mixwell/target/view/point.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Target, class T>
class block_density;

}  // namespace detail

/// The values on the declared scale are the state. All else is a cache, which `use` brings up to date.
template <continuous_target Target, lane_number T>
class density_view {
  using space_type = typename Target::space_type;
  static constexpr bool one_scale = space_type::unconstrained;

 public:
  using number = T;
  using mask = typename T::mask;
  using target_type = Target;
  static constexpr std::size_t extent =
      space_type::extent == space_type::free_extent ? space_type::extent : std::dynamic_extent;

  [[gnu::noinline]] density_view(const Target& target, const placement& place)
      : current_(target.space()),
        proposed_(target.space()),
        live_(T::indices() < place.slots),
        target_(target),
        evaluator_(target, place),
        place_(place) {}

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const placement& place() const { return place_; }

  /// The lanes that may move.
  [[nodiscard]] const mask& live() const { return live_; }
  void set_live(const mask& lanes) { live_ = lanes; }

  /// Sets the scale of `position`, `proposal` and `log_density`. A step begins with this.
  [[gnu::always_inline]] void use(scale wanted) {
    if (!synchronised_ || (!one_scale && wanted != scale_)) [[unlikely]] {
      synchronise(wanted);
    }
  }

  /// Brings the log density up to date, on the scale last used.
  [[gnu::always_inline]] void refresh() { use(scale_); }

  [[nodiscard]] std::size_t dimension(scale on) const {
    return on == scale::unconstrained ? space().free_size() : space().size();
  }
  [[nodiscard]] std::size_t dimension() const { return position().size(); }
  /// The name of what a coordinate of `position` moves.
  [[nodiscard]] std::string label(std::size_t coordinate) const {
    return transformed() ? detail::free_label(space(), coordinate) : space().names().all.label(coordinate);
  }
  /// A kernel that takes steps in any direction on the declared scale calls this first.
  void require_volume(std::string_view kernel) const { detail::require_volume(space(), kernel); }
  [[nodiscard, gnu::always_inline]] std::span<const T, extent> position() const {
    return coordinates(current_);
  }
  [[nodiscard, gnu::always_inline]] std::span<T, extent> proposal() { return coordinates(proposed_); }

  /// At `position`: tempered, and with the Jacobian if the scale is unconstrained.
  [[nodiscard]] const T& log_density() const { return current_.log_density; }
  /// At `values`, untempered and on the declared scale, and evaluated now if they have been edited. A density
  /// in one part is all likelihood.
  [[nodiscard]] const T& log_prior() { return parts().prior; }
  [[nodiscard]] const T& log_likelihood() { return parts().likelihood; }
  [[nodiscard]] const log_parts<T>& parts() {
    if (!evaluated_) evaluate_values();
    return current_.parts;
  }
  [[nodiscard]] const evaluation<T>& evaluated() const { return current_; }

  /// The log density at `proposal`. It is minus infinity outside `wanted` and outside the declared ranges,
  /// where the user's function is not asked, and wherever that gives NaN or +inf.
  T evaluate(mask wanted) { return evaluate_proposal(wanted); }
  [[gnu::always_inline]] T evaluate() { return evaluate_proposal(live_); }
  /// The same for a proposal far from any draw. NaN there casts no doubt on the draws, so it is not logged.
  T evaluate_far() {
    mask wanted = live_;
    const T log_jacobian = place_proposal(wanted);
    proposed_.parts = evaluator_(proposed_.values.data(), wanted, log_);
    ++log_.evaluations;
    const T result = tempered(proposed_.parts) + log_jacobian;
    return proposed_.log_density = select(wanted & (result < infinity), result, -infinity);
  }

  /// For a record, once a transition is over in these lanes: the untempered log density on the declared scale
  /// at the last proposal, or NaN if none has been evaluated since the last call.
  [[nodiscard]] T take_proposed_density(const mask& lanes) {
    const T whole =
        Target::has_prior ? proposed_.parts.prior + proposed_.parts.likelihood : proposed_.parts.likelihood;
    proposed_.parts.likelihood = select(lanes, not_a_number, proposed_.parts.likelihood);
    return whole;
  }

  /// Moves these lanes to the proposal that was last evaluated.
  [[gnu::always_inline]] void accept(const std::derived_from<mask> auto& lanes) {
    // With more to copy than this, it is better to risk a branch.
    constexpr std::size_t most_selected = T::width == 1 ? 3 : 32;
    if (proposed_.values.size() > most_selected && !any(lanes)) return;
    if (T::width == 1 && proposed_.values.size() > most_selected) {
      move_to_proposal(mask(true));
    } else {
      move_to_proposal(lanes);
    }
  }

  /// Evaluates `proposal`, and writes the gradient of that log density: zero wherever it is minus infinity.
  evaluation<T> evaluate(mask wanted, std::span<T> gradient) {
    const T log_jacobian = place_proposal(wanted);
    proposed_.parts = differentiate(proposed_, wanted, gradient);
    detail::clear_unless(weigh_proposal(wanted, log_jacobian) > -infinity, gradient);
    return proposed_;
  }

  /// At `position`. It is kept until the state, scale, temperature or target changes other than by `move_to`.
  [[nodiscard]] std::span<const T> gradient() {
    use(scale_);
    const std::span<T> kept = gradient_.room(dimension());
    if (!gradient_.known) {
      const mask sound = occupied() & isfinite(log_density());
      differentiate(current_, sound, kept);
      ++log_.evaluations;
      detail::clear_unless(sound, kept);
      gradient_.known = true;
    }
    return kept;
  }

  /// Moves these lanes, with no new evaluation, to a position that was evaluated since the last change of
  /// scale, temperature or target. It leaves `proposal` as it is, but to be evaluated again before `accept`.
  void move_to(const mask& lanes, std::span<const T> position, const evaluation<T>& known,
               std::span<const T> gradient = {}) {
    detail::take_lanes(lanes, position, coordinates(current_));
    if (transformed()) {
      space().constrain(std::as_const(current_).free.data(), proposed_.values.data());
      detail::take_lanes(lanes, proposed_.values, current_.values);
    }
    static_cast<evaluation<T>&>(current_) = select(lanes, known, evaluated());
    gradient_.update(lanes, gradient);
    observer_.moved(lanes);
  }

  /// From now on the density is prior × likelihood^beta.
  void set_inverse_temperature(const T& beta) {
    beta_ = beta;
    heated_ = true;
    synchronised_ = false;
  }

  [[nodiscard]] bool heated() const { return heated_ && any(beta_ != 1); }

  /// The state, on the declared scale.
  [[nodiscard]] std::span<const T> values() const { return current_.values; }
  /// The state, to be changed in place. The next `use` evaluates the density there.
  [[nodiscard]] std::span<T> edit_values() {
    detail::require_exact_density<Target>();
    return restart_values();
  }
  /// The same, for giving chains a new start, which a noisy target allows too.
  [[nodiscard]] std::span<T> restart_values() {
    evaluated_ = false;
    forget_caches();
    return current_.values;
  }

  /// Evaluates a new start, except in the lanes that `known` already holds: a noisy density would give them
  /// another estimate, which might be zero.
  void keep_parts(const mask& lanes, const log_parts<T>& known) {
    const log_parts<T> fresh = parts();
    current_.parts = {select(lanes, known.prior, fresh.prior),
                      select(lanes, known.likelihood, fresh.likelihood)};
  }

  /// Exchanges the states of two lanes, here or across packs, with no new evaluation.
  void swap_state(std::size_t lane, density_view& other, std::size_t other_lane) {
    current_.swap_lane(lane, other.current_, other_lane);
    note_swap(other);
  }
  /// Exchanges these lanes with the same ones of another pack.
  void swap_states(const mask& lanes, density_view& other) {
    if (!any(lanes)) return;
    current_.swap_lanes_with(lanes, other.current_);
    note_swap(other);
  }

  /// What the diagnostics see: the values that are not hidden, and any derived quantities.
  [[nodiscard, gnu::always_inline]] std::span<const T> observables() { return observe(place_); }

  /// The same, with derived quantities for slots that are not reported chains too.
  [[nodiscard]] std::span<const T> observables_of_every_slot() {
    observer_.moved(mask(true));
    return observe({0, place_.slots, place_.slots});
  }

  /// Gives a noisy target its random numbers.
  void seed_noise(auto& random) { evaluator_.seed(random); }

  void set_target(const Target& target) {
    target_ = target;
    decltype(evaluator_) fresh(target, place_);
    if constexpr (noisy_target<Target>) fresh.succeed(evaluator_);
    evaluator_ = std::move(fresh);
    evaluated_ = false;
    forget_caches();
    ++target_version_;
  }
  /// The number of calls of `set_target`. A mover that caches anything of the target compares it at each
  /// step.
  [[nodiscard]] std::uint64_t get_target_version() const { return target_version_; }

  [[nodiscard]] const density_log& log() const { return log_; }
  [[nodiscard]] density_log take_log() { return std::exchange(log_, {}); }

  void serialize(archive& archive) {
    archive(current_.values, current_.free, current_.parts, current_.log_density, beta_, heated_, scale_,
            evaluated_, synchronised_, log_, observer_, gradient_);
    if constexpr (requires { evaluator_.serialize(archive); }) evaluator_.serialize(archive);
  }

 private:
  template <class, class>
  friend class detail::block_density;
  template <continuous_target, lane_number>
  friend class density_view;

  using point = detail::point<space_type, T>;

  /// The view of a block evaluates through a parent view, whose log gets its faults and roundings.
  static constexpr bool is_block = requires { requires Target::conditional; };

  /// Takes the block's state from `parent`, whose density there is `parts`.
  void load_block(const auto& parent, const log_parts<T>& parts) {
    const std::span<const std::size_t> scalars = space().scalars();
    for (std::size_t i = 0; i < scalars.size(); ++i) current_.values[i] = parent.values()[scalars[i]];
    current_.parts = parts;
    evaluated_ = true;
    synchronised_ = false;
    live_ = parent.live_;
    heated_ = parent.heated_;
    beta_ = parent.beta_;
  }

  /// Logs the lanes where `log_density`, just evaluated at `values`, is NaN or +inf, and makes them -inf.
  [[nodiscard, gnu::always_inline]] T reject_faults(const T& log_density,
                                                    [[maybe_unused]] std::span<const T> values) {
    if constexpr (is_block) {
      auto& parent = evaluator_.get_parent_view();
      return parent.reject_faults(log_density, parent.values());
    } else {
      return log_.reject_faults<T>(log_density, place_, space().names().all, values);
    }
  }

  /// Logs a proposal of `source`, which is this view or that of a block in it, that rounded onto a bound.
  [[gnu::always_inline]] void log_rounding(const auto& source) {
    log_.note_rounding(reinterpret_cast<const double*>(source.current_.values.data()),
                       reinterpret_cast<const double*>(source.proposed_.values.data()), source.space().size(),
                       T::width, source.space().names().all);
    if constexpr (is_block) evaluator_.get_parent_view().log_rounding(source);
  }

  [[nodiscard]] mask occupied() const { return T::indices() < place_.slots; }
  [[nodiscard, gnu::always_inline]] const space_type& space() const { return target_.space(); }
  [[nodiscard, gnu::always_inline]] bool transformed() const {
    return !one_scale && scale_ == scale::unconstrained;
  }

  [[nodiscard, gnu::always_inline]] auto coordinates(auto& at) const {
    using result = std::span<std::remove_reference_t<decltype(at.values[0])>, extent>;
    return transformed() ? result(at.free.data(), at.free.size())
                         : result(at.values.data(), at.values.size());
  }

  [[gnu::always_inline]] void move_to_proposal(const auto& lanes) {
    detail::take_lanes(lanes, proposed_.values, current_.values);
    if (transformed()) detail::take_lanes(lanes, proposed_.free, current_.free);
    if constexpr (Target::has_prior)
      current_.parts.prior = select(lanes, proposed_.parts.prior, current_.parts.prior);
    current_.parts.likelihood = select(lanes, proposed_.parts.likelihood, current_.parts.likelihood);
    current_.log_density = select(lanes, proposed_.log_density, log_density());
    gradient_.known = false;
    observer_.moved(lanes);
    if constexpr (requires { evaluator_.accept(lanes); }) evaluator_.accept(lanes);
  }

  [[gnu::always_inline]] T evaluate_proposal(mask wanted) {
    const T log_jacobian = place_proposal(wanted);
    const log_parts<T> parts = evaluator_(proposed_.values.data(), wanted, log_);
    if constexpr (Target::has_prior) proposed_.parts.prior = parts.prior;
    proposed_.parts.likelihood = parts.likelihood;
    return weigh_proposal(wanted, log_jacobian);
  }

  /// Puts the proposal on the declared scale, drops the lanes out of range, and returns the log Jacobian.
  [[gnu::always_inline]] T place_proposal([[maybe_unused]] mask& wanted) {
    static_assert(!density_free_target<Target>,
                  "this kernel needs a density, and unknowns(...) has none: use density or model");
    T log_jacobian = 0;
    if constexpr (!one_scale) {
      if (transformed()) log_jacobian = space().constrain(proposed_.free.data(), proposed_.values.data());
      const mask inside = space().contains(proposed_.values.data());
      if (transformed() && any(wanted & !inside)) [[unlikely]] {
        log_rounding(*this);
      }
      wanted &= inside;
    }
    return log_jacobian;
  }

  [[gnu::always_inline]] T weigh_proposal([[maybe_unused]] const mask& wanted,
                                          [[maybe_unused]] const T& log_jacobian) {
    ++log_.evaluations;
    T result = tempered(proposed_.parts);
    if constexpr (!one_scale) result = select(wanted, result + log_jacobian, -infinity);
    if (!all(result < infinity)) [[unlikely]] {
      result = reject_faults(result, proposed_.values);
    }
    return proposed_.log_density = result;
  }

  log_parts<T> differentiate(const point& at, const mask& wanted, std::span<T> gradient) {
    static_assert(
        differentiable_target<Target>,
        "this target has no gradient: give its function auto arguments, or use mixwell::with_gradient");
    T* const by_values = transformed() ? gradient_.scratch(space().size()) : gradient.data();
    const log_parts<T> parts = evaluator_.gradient(at.values.data(), wanted, beta_, by_values, log_);
    if (transformed()) space().pull_back(at.free.data(), at.values.data(), by_values, gradient.data());
    return parts;
  }

  [[nodiscard, gnu::always_inline]] std::span<const T> observe(const placement& reported) {
    const std::span<const T> observed = observer_.observe(target_, reported, evaluator_, current_.values);
    if constexpr (requires { evaluator_.take_density_call_count(); })
      log_.calls += evaluator_.take_density_call_count();
    return observed;
  }

  void note_swap(density_view& other) {
    evaluated_ = other.evaluated_ = evaluated_ && other.evaluated_;
    forget_caches();
    other.forget_caches();
  }

  void forget_caches() {
    synchronised_ = false;
    observer_.moved(mask(true));
  }

  [[nodiscard, gnu::always_inline]] T tempered(const log_parts<T>& parts) const {
    T likelihood = parts.likelihood;
    if (heated_) [[unlikely]] {
      // At beta = 0 a prior stands alone, even where the likelihood is zero.
      likelihood = select((beta_ == 0) & (likelihood == -infinity), Target::has_prior ? 0 : -infinity,
                          beta_ * likelihood);
    }
    return Target::has_prior ? parts.prior + likelihood : likelihood;
  }

  [[gnu::noinline]] void evaluate_values() {
    current_.parts =
        evaluator_(current_.values.data(), occupied() & space().contains(current_.values.data()), log_);
    ++log_.evaluations;
    evaluated_ = true;
  }

  [[gnu::noinline]] void synchronise(scale wanted) {
    scale_ = wanted;
    gradient_.known = false;
    current_.log_density = tempered(parts());
    if (transformed()) {
      detail::require_continuous(space(), "a self-tuning kernel");
      space().unconstrain(std::as_const(current_).values.data(), current_.free.data());
      current_.log_density += space().constrain(std::as_const(current_).free.data(), proposed_.values.data());
    }
    synchronised_ = true;
  }

  point current_, proposed_;
  T beta_ = 1;
  mask live_;
  Target target_;
  typename Target::template evaluator<T> evaluator_;
  placement place_;
  density_log log_;
  std::uint64_t target_version_ = 0;
  scale scale_ = scale::declared;
  detail::observer<Target, T> observer_{target_};
  detail::gradient_cache<T> gradient_;
  bool heated_ = false, evaluated_ = false, synchronised_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI
