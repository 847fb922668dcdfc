// One pack of walkers: picks a move and partners, and tests the proposal.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>

#include <mixwell/adapt/ensemble/walker_tally.hpp>
#include <mixwell/kernel/ensemble/ensemble_moves.hpp>
#include <mixwell/kernel/ensemble/ensemble_span.hpp>
#include <mixwell/kernel/metropolis.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
class walker_mover {
 public:
  ensemble_layout layout;
  double differential_scale;
  walker_tally<T> tally;
  partner_rows partners;  ///< for the next move
  bool begun = false;     ///< whether the starts have been checked

  walker_mover(const ensemble_settings& given, const ensemble_layout& whole, const placement& place)
      : layout(whole),
        differential_scale(given.differential_scale.value_or(2.38 / std::sqrt(2 * whole.dimension))),
        halves_{T::indices() + place.first_slot < whole.half(),
                (T::indices() + place.first_slot >= whole.half()) & (T::indices() < place.slots)},
        on_ring_(place.first_slot % whole.half()),
        stretch_scale_(given.stretch_scale),
        snooker_scale_(given.snooker_scale) {
    const auto [stretch, differential, snooker, hop, leap] = given.moves;
    limits_ = {stretch, differential, snooker, hop};
    std::partial_sum(limits_.begin(), limits_.end(), limits_.begin());
    const double total = limits_.back() + leap;
    for (double& limit : limits_) limit /= total;
  }

  /// Moves the walkers of one half, while `partners` holds the other.
  template <class View>
  [[gnu::always_inline]] void move_half(View& view, basic_generator<T>& random, std::size_t half) {
    if (any(halves_[half])) move(view, random, halves_[half]);
  }

  /// Ends a transition, whose first half has moved in the kernel's `exchange`.
  template <class View>
  transition<T> step(View& view, basic_generator<T>& random) {
    move_half(view, random, 1);
    tally.log_density += view.log_density();
    tally.transitions += 1;
    return last_;
  }

  /// Adds noise to the starts, with less of it wherever that keeps leading out of the support.
  template <class View>
  [[gnu::noinline]] static void scatter(View& view, basic_generator<T>& random, double size) {
    view.use(scale::unconstrained);
    auto pending = view.live();
    for (int attempt = 0; attempt < 300 && any(pending); ++attempt, size *= attempt < 20 ? 1 : 0.95) {
      for (std::size_t i = 0; i < view.dimension(); ++i)
        view.proposal()[i] = view.position()[i] + (size * random.normal());
      const auto found = pending & (view.evaluate(pending) > -infinity);
      view.accept(found);
      pending &= !found;
    }
  }

  /// For `set_state`. Before the first transition the starts have yet to be scattered, and are checked then.
  template <class View>
  void require_states(std::span<View> views) const {
    if (!begun) return;
    for (View& view : views) view.use(scale::unconstrained);
    const std::string flat =
        flat_ensemble(layout, T::width, [&](std::size_t i) -> View& { return views[i]; });
    require(flat.empty(), "ensemble: these states put the walkers in ", flat,
            ". The chains are left as they were");
  }

  void serialize(archive& archive) {
    archive(layout.ensembles, layout.walkers, limits_, stretch_scale_, snooker_scale_, differential_scale,
            begun);
    serialize_moved(archive);
  }
  void serialize_moved(archive& archive) { archive(tally, last_); }

 private:
  using mask = typename T::mask;

  template <class View>
  [[gnu::noinline]] void move(View& view, basic_generator<T>& random, const mask& lanes) {
    view.use(scale::unconstrained);
    const pack_choices<T> choices(random);
    std::size_t kind = 0;
    for (const double limit : limits_) kind += choices.move >= limit ? 1 : 0;
    const T log_hastings =
        propose(static_cast<walker_move>(kind), view.position(), view.proposal(), choices, random.uniform());
    const T log_ratio = view.evaluate(lanes & !isnan(log_hastings)) - view.log_density() + log_hastings;
    const T accepted = decide<metropolis_rule>(view, random, log_ratio).accepted;
    last_ = {select(lanes, accepted, last_.accepted), select(lanes, log_ratio, last_.log_ratio)};
    tally.tried[kind] += lanes;
    tally.taken[kind] += accepted;
  }

  T propose(walker_move kind, auto from, auto to, const pack_choices<T>& choices, const T uniform) const {
    // The lanes share their order of head and tail, so each needs a sign of its own to be reversible.
    const T sign = select(uniform < 0.5, -1, 1);
    // From 0.8 to 1.2 in size. It keeps the walkers off a lattice, and unlike added noise has no units.
    const T jitter = 0.8 * (sign + (uniform - 0.5));
    if (kind == walker_move::stretch || kind == walker_move::leap) {
      const auto [pivot] = partners.choose<1>(layout, on_ring_, choices);
      return kind == walker_move::leap ? leap_move(pivot, uniform, from, to)
                                       : stretch_move(pivot, stretch_scale_, uniform, from, to);
    }
    if (kind == walker_move::snooker) {
      const auto [pivot, head, tail] = partners.choose<3>(layout, on_ring_, choices);
      return snooker_move(pivot, head, tail, snooker_scale_ * jitter, from, to);
    }
    const auto [head, tail] = partners.choose<2>(layout, on_ring_, choices);
    differential_move(head, tail, kind == walker_move::hop ? sign : differential_scale * jitter, from, to);
    return 0;
  }

  std::array<mask, 2> halves_;
  transition<T> last_{0, 0};
  std::array<double, 4> limits_{};  // of a uniform number, between one kind of move and the next
  std::size_t on_ring_;
  double stretch_scale_, snooker_scale_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
