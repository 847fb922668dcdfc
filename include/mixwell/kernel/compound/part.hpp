// A mover inside a compound kernel, with a count of its own steps and acceptances.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <mixwell/kernel/mover.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Mover, class T>
struct part {
  Mover mover;
  std::int64_t tuning_steps = 0;
  T accepted = 0, steps = 0;  ///< after warm-up

  /// `count` steps in every live lane. The result has the share accepted, and the last step's ratio.
  template <class View, class Phase>
  transition<T> take(std::int64_t count, View& view, generator_for<View>& random, Phase phase) {
    transition<T> total{0, 0};
    advance(mover, view, random, count, phase, adder{&total});
    if constexpr (std::same_as<Phase, tuning_phase>) {
      tuning_steps += count;
    } else if constexpr (requires { view.live(); }) {
      accepted += select(view.live(), total.accepted, 0);
      steps += select(view.live(), count, 0);
    } else {
      accepted += total.accepted;
      steps += static_cast<double>(count);
    }
    return {total.accepted * (1 / static_cast<double>(count)), total.log_ratio};
  }

  void serialize(archive& archive) { archive(mover, tuning_steps, accepted, steps); }

 private:
  struct adder {
    transition<T>* total;

    void operator()(const auto& info) const { *total = {total->accepted + info.accepted, info.log_ratio}; }
    void operator()(const auto& finished, const auto& info) const {
      *total = {total->accepted + select(finished, info.accepted, 0),
                select(finished, info.log_ratio, total->log_ratio)};
    }
  };
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
