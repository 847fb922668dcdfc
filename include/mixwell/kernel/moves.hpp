// Kernels for custom states, which change the state in place: Metropolis moves, and updates that never
// reject.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mixwell/kernel/moves/attempt.hpp>
#include <mixwell/target/calls/signature.hpp>
#include <mixwell/target/view/state_view.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class F, class View>
using move_result =
    std::invoke_result_t<F&, typename View::stored_type&, basic_attempt<typename View::number>&>;

template <class F, class State>
concept leaves_state = has_signature<F> && std::invocable<F&, const State&, attempt&>;

/// Says in a sentence why `F` cannot move this view, if it cannot.
template <bool Rejects, class F, class View>
consteval bool check_move() {
  static_assert(custom_view<View>, "moves and updates need a custom_state; for a density, use random_walk");
  if constexpr (requires { typename move_result<F, View>; }) {
    using result = move_result<F, View>;
    constexpr bool in_place = !leaves_state<F, typename View::stored_type>;
    constexpr bool is_change =
        std::convertible_to<result, typename View::number> && !std::is_unsigned_v<result>;
    constexpr bool returns = std::is_void_v<result> || (!Rejects && is_change);
    static_assert(in_place, "a move changes the state in place, so it must take it as State&");
    static_assert(returns,
                  "a function for moves returns nothing, and gives its energy change to attempt.accepts; one "
                  "for updates returns its energy change, or nothing");
    return in_place && returns;
  } else {
    static_assert(!custom_view<View>,
                  "a move takes (State&, mixwell::attempt&) for this target's state, or (auto&, auto&) if "
                  "that is in lanes");
    return false;
  }
}

/// Each pack has its own copy of `function`, so a mutable one may keep scratch space.
template <bool Rejects, class F>
struct sweep_mover {
  stateful_callable<F, false> instance;
  std::int64_t count;
  acceptance_table table = {};

  template <class View, class T = typename View::number>
  transition<T> step(View& view, basic_generator<T>& random) {
    tally<T> sums;
    const auto sweep_over = [&](auto& state) {
      sums = sweep(state, random, view.bits(), beta_of<T>(view));
      return sums.change + static_cast<T>(sums.whole_change);
    };
    if constexpr (Rejects || !std::is_void_v<move_result<F, View>>) {
      view.change_state(sweep_over);
    } else {
      sweep_over(view.state());
    }
    if (any(sums.faults > 0)) [[unlikely]] {
      view.add_faults(sums.faults);
    }
    if constexpr (!Rejects) return {};
    return {static_cast<T>(sums.accepted) / static_cast<double>(std::max(count, sums.tests))};
  }

  void serialize(archive& archive) { instance.serialize(archive); }

 private:
  template <class T>
  static T beta_of(const auto& view) {
    if constexpr (lane_number<T>) {
      return view.inverse_temperature();
    } else {
      return view.inverse_temperature().lane(0);
    }
  }

  // All that changes is local, so that it stays in registers whatever the user's code writes to.
  template <class T, class Bits>
  [[gnu::noinline, gnu::flatten]] tally<T> sweep(auto& state, basic_generator<T>& random, Bits& bits,
                                                 T beta) {
    F& function = instance.get();
    tally<T> sums;
    sums.bits = bits.by_lane;
    if constexpr (!lane_number<T>) table.set_inverse_temperature(beta);
    while (sums.index < count) {
      const std::int64_t end = std::min<std::int64_t>(count, sums.index + Bits::most_shared);
      const std::uint64_t* words = bits.shared(end - sums.index);
      // Reading one move ahead gives the addresses of a move sooner.
      for (std::uint64_t word = *words; sums.index < end; ++sums.index) {
        basic_attempt<T> each(random, std::exchange(word, *++words), beta, table, sums);
        if constexpr (std::is_void_v<decltype(function(state, each))>) {
          function(state, each);
        } else {
          const auto change = function(state, each);
          sums.change += static_cast<T>(change);
        }
      }
    }
    bits.by_lane = sums.bits;
    return tally<T>(sums);  // A copy, or `sums` would live in the caller's memory.
  }
};

/// Stands in after a failed assertion, so that the compiler has no more to say.
struct unfit_mover {
  template <class T>
  transition<T> step(auto& /*view*/, basic_generator<T>& /*random*/) {
    return {};
  }
};

/// Made by `moves` and `updates`.
template <bool Rejects, class F>
class sweep_kernel {
 public:
  /// Only a `lane_state` runs on threads unasked, and its functions must touch nothing but their arguments.
  static constexpr bool thread_safe = true;
  static constexpr const char* name = Rejects ? "moves" : "updates";

  sweep_kernel(std::int64_t count, F function)
      : mover_{stateful_callable<F, false>(std::move(function)), count} {
    require(count >= 1, name, ": the count per iteration must be at least 1, got ", count);
  }

  template <class View>
  [[nodiscard]] auto bind(const View& /*view*/) const {
    if constexpr (check_move<Rejects, F, View>()) {
      return mover_;
    } else {
      return unfit_mover{};
    }
  }

 private:
  sweep_mover<Rejects, F> mover_;
};

}  // namespace detail

/// An iteration is `count` calls of `move(state, attempt)`. Each picks a move, gives its energy change to
/// `attempt.accepts`, and makes the move if that is true. A call that asks nothing counts as a rejection.
template <class F>
[[nodiscard]] detail::sweep_kernel<true, F> moves(std::int64_t count, F move) {
  return {count, std::move(move)};
}

/// An iteration is `count` calls of `update(state, attempt)`, which never rejects, as in a heat bath. It
/// returns its energy change; if it returns nothing, the total energy is worked out for each draw.
template <class F>
[[nodiscard]] detail::sweep_kernel<false, F> updates(std::int64_t count, F update) {
  return {count, std::move(update)};
}

}  // namespace mixwell::inline MIXWELL_ABI
