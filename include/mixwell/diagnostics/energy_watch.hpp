// Follows the energy of a pack's states and proposals on the declared scale, without disturbing the chains.
#pragma once

#include <tuple>

#include <mixwell/target/calls/density_log.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class View>
concept views_density = continuous_view<View> && !density_free_target<typename View::target_type>;

template <lane_number T>
class energy_watch {
 public:
  /// NaN for a target with no density.
  [[nodiscard]] const T& log_density() const { return log_density_; }

  /// After anything but a transition may have changed the state or the target.
  template <class View>
  void begin(View& view) {
    const typename T::mask all_lanes(true);
    if constexpr (views_density<View>) std::ignore = view.take_proposed_density(all_lanes);
    read(view, all_lanes);
  }

  /// After a transition. Returns the energy change of its one proposal for the whole state, or NaN.
  template <class View>
  T follow(const typename T::mask& finished, View& view, const auto& info) {
    if constexpr (views_density<View>) {
      const bool single = view.log().evaluations == evaluation_count_ + 1;
      const T before = log_density_;
      const T proposed = view.take_proposed_density(finished);
      read(view, finished);
      // An exact draw has no test, and so no log ratio.
      const auto tested = (T(info.log_ratio) != 0) | (log_density_ == before);
      const auto decided = (T(info.accepted) == 0) | ((T(info.accepted) == 1) & tested);
      if (single) return select(decided, before - proposed, not_a_number);
    }
    return not_a_number;
  }

 private:
  [[nodiscard]] static scale scale_of(const auto& view) {
    return view.position().data() == view.values().data() ? scale::declared : scale::unconstrained;
  }

  template <class View>
  void read([[maybe_unused]] View& view, [[maybe_unused]] const typename T::mask& lanes) {
    if constexpr (views_density<View>) {
      view.use(scale_of(view));
      log_density_ = select(lanes, view.log_prior() + view.log_likelihood(), log_density_);
      evaluation_count_ = view.log().evaluations;
    }
  }

  T log_density_ = not_a_number;
  decltype(density_log::evaluations) evaluation_count_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
