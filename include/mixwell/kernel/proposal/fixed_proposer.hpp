// Proposals from distributions that never change, drawn a batch at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <mixwell/kernel/proposal/drawn_point.hpp>
#include <mixwell/kernel/proposal/importance_weights.hpp>
#include <mixwell/kernel/proposal/proposal_faults.hpp>
#include <mixwell/target/calls/random_calls.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline constexpr const char* independence_name = "independence";

template <class Laws, lane_number T, std::size_t Extent>
class fixed_proposer {
  static constexpr bool doubles = !can_propose<Laws, T>;

 public:
  importance_weights<T, Extent> weights;

  template <class View>
  fixed_proposer(Laws laws, const View& view)
      : weights(view, scale::declared),
        laws_(std::move(laws)),
        chains_(view.place()),
        point_(independence_name, view.dimension(scale::declared)),
        batch_((view.dimension(scale::declared) + 1) *
               std::max<std::size_t>(1, 64 / (view.dimension(scale::declared) + 1))) {}

  template <class View>
  [[gnu::always_inline]] void propose(View& view, basic_generator<T>& random, auto phase) {
    view.use(scale::declared);
    if (used_ == batch_.size()) [[unlikely]] {
      draw_batch(T::indices() < view.place().slots, random);
      if constexpr (views_whole_target<View> && std::same_as<decltype(phase), frozen_phase>) probe(view);
    }
    const auto to = view.proposal();
    const T* const next = &batch_[std::exchange(used_, used_ + to.size() + 1)];
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = next[i];
    weights.forward = next[to.size()];
  }

  template <class View>
  [[gnu::always_inline]] T log_hastings(View& view, const T& proposed) {
    if (!all(weights.forward > -infinity)) [[unlikely]] {
      require_numbers(independence_name, view);
      require_own_density(independence_name, view, proposed, weights.forward);
    }
    return weights.backward(view, [&] { return at_state(view); }) - weights.forward;
  }

  [[gnu::always_inline]] void learn(const auto& view, const transition<T>& info, const T& proposed,
                                    auto phase) {
    weights.learn(view, info, proposed, phase);
  }

  /// Whether the target was seen to have mass that matters outside the proposal's support.
  [[nodiscard]] bool misses_mass() const { return highest_outside_ - highest_inside_ > std::log(1e-3); }

  void serialize(archive& archive) {
    archive(weights, chains_, point_, batch_, used_, probes_, highest_inside_, highest_outside_);
    if (used_ > batch_.size() || used_ % (point_.values().size() + 1) != 0) archive::damaged();
  }

 private:
  [[gnu::noinline]] void draw_batch(typename T::mask occupied, basic_generator<T>& random) {
    chains_.each(occupied, random, [&](const auto& where, auto& own) {
      // Parameters in a local copy can stay in registers.
      const std::conditional_t<std::is_trivially_destructible_v<Laws>, Laws, const Laws&> laws = laws_;
      for (T* to = batch_.data(); to != batch_.data() + batch_.size();) {
        point_.draw(laws, own);
        const auto log_density = point_.template log_density<false>(laws);
        for (const auto& value : point_.values()) write_to(*to++, value, where);
        write_to(*to++, log_density, where);
      }
    });
    used_ = 0;
  }

  // No weight shows mass that the proposal never reaches. So the first draws are mirrored in the state, which
  // keeps whole numbers whole, and the target is asked about those that land outside the proposal's support.
  template <class View>
  [[gnu::noinline]] void probe(View& view) {
    constexpr std::size_t most_probes = 128;
    const auto to = view.proposal();
    for (const T* drawn = batch_.data(); drawn != batch_.data() + batch_.size() && probes_ < most_probes;
         ++probes_) {
      for (std::size_t i = 0; i < to.size(); ++i) to[i] = (2 * view.position()[i]) - drawn[i];
      drawn += to.size() + 1;
      const auto outside = view.live() & (density_at(to.data(), view.place()) == -infinity);
      const T height = any(outside) ? view.evaluate(outside) : T(-infinity);
      for (std::size_t lane = 0; lane < view.place().reported(); ++lane) {
        highest_inside_ = std::max(highest_inside_, view.log_density().lane(lane));
        highest_outside_ = std::max(highest_outside_, height.lane(lane));
      }
    }
  }

  T density_at(const T* point, const placement& place) {
    T result = 0;
    each_chain<doubles>(T::indices() < place.slots, [&](const auto& where) {
      load_point(point_.values(), point, where);
      write_to(result, point_.template log_density<false>(laws_), where);
    });
    return result;
  }

  template <class View>
  [[gnu::noinline]] T at_state(View& view) {
    const T result = density_at(view.position().data(), view.place());
    if (!all(result > -infinity)) {
      refuse_proposal(independence_name, view, !(result > -infinity), view.position().data(),
                      "cannot reach the current state,",
                      "It must cover the whole of the target: widen it, or declare the parameters' bounds");
    }
    return result;
  }

  Laws laws_;
  random_chains<T, doubles> chains_;
  drawn_point<std::conditional_t<doubles, double, T>, Extent> point_;
  heap_array<T> batch_;  // each point, and then its log density
  std::size_t used_ = batch_.size(), probes_ = 0;
  double highest_inside_ = -infinity, highest_outside_ = -infinity;  // log densities of the target
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
