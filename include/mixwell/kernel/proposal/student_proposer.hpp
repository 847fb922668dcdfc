// Jumps to draws from a fitted mixture of t distributions, with steps of a random walk in between.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

#include <mixwell/adapt/proposal/student_tuner.hpp>
#include <mixwell/kernel/proposal/importance_weights.hpp>
#include <mixwell/kernel/proposal/walk_proposer.hpp>
#include <mixwell/simd/across_lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T, std::size_t Extent>
class student_proposer : public walk_proposer<T> {
  using walk = walk_proposer<T>;

 public:
  snapshots<T> round;
  detail::scout<T> scout;
  terrain climbed;
  importance_weights<T, Extent> weights;

  template <class View>
  student_proposer(walk local, const View& view)
      : walk(std::move(local)),
        weights(view, scale::unconstrained),
        scratch_(2 * view.dimension(scale::unconstrained)) {}

  template <class View, class Phase>
  void propose(View& view, basic_generator<T>& random, Phase phase) {
    if constexpr (scouts<View, Phase>) {
      if (scout.task != errand::none) return propose_for_scout(view, random);
    }
    // The two moves take turns by a rule that no state affects, so each keeps the distribution.
    credit_ += share_;
    jumping_ = credit_ >= 1;
    if (!jumping_) return walk::propose(view, random, phase);
    credit_ -= 1;
    view.use(scale::unconstrained);
    fit_.draw(random, view.proposal().data(), scratch_.data());
    weights.forward = fit_.log_density(view.proposal().data(), scratch_.data());
  }

  template <class View>
  T log_hastings(View& view, const T& /*proposed*/) {
    if (scout.task != errand::none) return scout.task == errand::enter ? infinity : -infinity;
    if (!jumping_) return 0;
    const auto at_state = [&] { return fit_.log_density(view.position().data(), scratch_.data()); };
    return weights.backward(view, at_state) - weights.forward;
  }

  template <class View, class Phase>
  void learn(View& view, const transition<T>& info, const T& proposed, Phase phase) {
    if constexpr (scouts<View, Phase>) {
      if (scout.task != errand::none) {
        view.set_live(live_);
        return scout.learn(view.proposal(), proposed, view.place().slots);
      }
    }
    if (jumping_) weights.learn(view, info, proposed, phase);
    tally& own = tallies_[jumping_ ? 1 : 0];
    own = {own.accepted + info.accepted, own.steps + view.live()};
    if constexpr (std::same_as<Phase, tuning_phase>) {
      if (!jumping_) walk::learn(view, info, proposed, phase);
      round.record(view.position(), view.log_density());
    }
  }

  void use_fit(const student_mixture<>& fit, double share) {
    fit_ = fit;
    share_ = share;
    tallies_ = {};
    weights.forget();
  }

  [[nodiscard]] const student_mixture<>& proposal() const { return fit_; }
  [[nodiscard]] double share() const { return share_; }

  /// Of jumps or of steps since the last fit, summed over the reported chains.
  [[nodiscard]] double acceptance(bool jumps) const {
    const tally& own = tallies_[jumps ? 1 : 0];
    return sum_of_lanes(own.accepted / max(own.steps, 1), this->tuning.place.reported());
  }
  [[nodiscard]] double jump_acceptance() const { return acceptance(true); }

  void serialize(archive& archive) {
    walk::serialize(archive);
    archive(round, scout, climbed, weights, fit_, tallies_, share_, credit_);
  }

 private:
  struct tally {
    T accepted, steps;
  };

  template <class View, class Phase>
  static constexpr bool scouts =
      std::same_as<Phase, tuning_phase> && views_whole_target<View> && !noisy_view<View>;

  // A climb that has ended costs no more calls.
  template <class View>
  [[gnu::noinline]] void propose_for_scout(View& view, basic_generator<T>& random) {
    view.use(scale::unconstrained);
    live_ = view.live();
    if (scout.task == errand::weigh) {
      fit_.draw(random, view.proposal().data(), scratch_.data());
    } else {
      view.set_live(
          scout.propose(view.position(), view.log_density(), view.proposal(), random, view.place()) & live_);
    }
  }

  student_mixture<> fit_;
  typename T::mask live_{false};
  heap_array<T> scratch_;
  std::array<tally, 2> tallies_{};
  double share_ = 0, credit_ = 0;
  bool jumping_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
