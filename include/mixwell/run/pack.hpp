// One pack of chains, and the one loop that moves them and shows their draws to the diagnostics.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include <mixwell/diagnostics/accumulators.hpp>
#include <mixwell/kernel/mover.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T, target Target, class Kernel, diagnostic... Diagnostics>
struct pack {
  using view_type = typename Target::template view<T>;
  using mover_type = mover_for<Kernel, view_type>;
  using layout = accumulator_layout<T, std::index_sequence_for<Diagnostics...>, Diagnostics...>;

  view_type view;
  mover_type mover;
  typename layout::type accumulators;
  T accepted = 0;  ///< summed over the transitions after warm-up
  generator_for<view_type> random;

  [[gnu::noinline]] pack(const Target& target, const Kernel& kernel,
                         const std::tuple<Diagnostics...>& policies, const run_shape& shape,
                         const placement& place, std::uint64_t seed)
      : view(target, place),
        mover(make_mover(kernel, view)),
        accumulators(layout::make(policies, shape, place)),
        random(seed, place.first_slot) {}

  [[nodiscard]] const placement& place() const { return view.place(); }

  void tune(std::int64_t count) {
    if constexpr (followed) {
      begin(count);
      advance(mover, view, random, count, tuning_phase{},
              [this](const auto&... emitted) { this->follow(emitted...); });
    } else {
      advance(mover, view, random, count, tuning_phase{}, ignore_transitions{});
    }
  }

  /// Keeps the draw of transition number `first_kept`, counted from 1, and of every `thin`th after it.
  void sample(std::int64_t count, std::int64_t first_kept, std::int64_t thin) {
    const std::int64_t wait = place().reported() > 0 ? first_kept : count + 1;
    if constexpr (followed) begin(count);
    advance(mover, view, random, count, frozen_phase{},
            keeper{wait, T::indices() < place().reported(), this, wait, thin});
  }

  void reserve(std::size_t draws) {
    const auto reserve_one = [&](auto& accumulator) {
      if constexpr (requires { accumulator.reserve(draws); }) accumulator.reserve(draws);
    };
    std::apply([&](auto&... each) { (reserve_one(each), ...); }, accumulators);
  }

  void serialize(archive& archive) { archive(view, mover, accumulators, accepted, random); }

  /// What other ranks need of this pack after it has moved. None of it grows with the run.
  void serialize_moved(archive& archive) {
    archive(view, accepted, random);
    if constexpr (requires { mover.serialize_moved(archive); }) {
      mover.serialize_moved(archive);
    } else {
      archive(mover);
    }
    const auto pass_one = [&](auto& accumulator) {
      if constexpr (requires { accumulator.serialize_moved(archive); }) accumulator.serialize_moved(archive);
    };
    std::apply([&](auto&... each) { (pass_one(each), ...); }, accumulators);
  }

  /// Saves or loads what a pack under another kernel takes over.
  void pass_on(archive& archive) {
    std::size_t width = T::width;
    archive(width);
    require(width == T::width, "the new kernel runs ", T::width, " chains side by side and the old one ",
            width, ", so it cannot take over: start a new run from state()");
    archive(accumulators, random);
  }

 private:
  static constexpr bool followed = (follows_transitions<Diagnostics> || ...);

  void for_each_follower(const auto& visit) {
    const auto visit_one = [&]<class Diagnostic>(const Diagnostic* /*type*/) {
      if constexpr (follows_transitions<Diagnostic>)
        visit(std::get<accumulator_for<Diagnostic, T>>(accumulators));
    };
    if (place().reported() > 0) (visit_one(static_cast<const Diagnostics*>(nullptr)), ...);
  }
  void begin(std::int64_t count) {
    for_each_follower([&](auto& each) { each.begin(view, count); });
  }
  void follow(const auto& info) { follow(typename T::mask(true), info); }
  void follow(const typename T::mask& finished, const auto& info) {
    for_each_follower([&](auto& each) { each.follow(finished, view, info); });
  }

  struct keeper {
    T lane_wait;
    typename T::mask reported;
    pack* owner;
    std::int64_t wait, thin;

    [[gnu::always_inline]] void operator()(const auto& info) {
      if constexpr (followed) owner->follow(info);
      owner->accepted += info.accepted;
      if (--wait > 0) return;
      wait = thin;
      owner->template observe<true>(reported, info);
    }

    // Counting each lane's transitions, and never ticks, keeps cheap regions from gaining weight.
    [[gnu::always_inline]] void operator()(const typename T::mask& finished, const auto& info) {
      if constexpr (followed) owner->follow(finished, info);
      owner->accepted += select(finished, info.accepted, 0);
      lane_wait -= finished;
      const auto due = lane_wait == 0;
      lane_wait = select(due, thin, lane_wait);
      if (any(due & reported)) owner->template observe<false>(due & reported, info);
    }
  };

  template <bool Together, class Info>
  [[gnu::always_inline]] void observe(const typename T::mask& kept, const Info& info) {
    const observation<T, view_type, Info, Together> draw{kept, view.observables(), view, info};
    layout::observe(accumulators, draw);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
