// What a kernel is, and the adapters that let a simple one be a few lines long.
//
// A kernel holds settings. Bound to one pack of chains it is a mover, which holds that pack's scratch space
// and tuning. See docs/extending.md for every hook.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mixwell/core/stateful_callable.hpp>
#include <mixwell/random/generator.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What just happened in each lane. A kernel with more to tell derives from it.
template <class T>
struct transition {
  T accepted = 1;   ///< 0 or 1, or the share of a compound step's parts
  T log_ratio = 0;  ///< of the acceptance test
};

/// Movers are told the phase by type, so the loop that keeps draws holds no code that adapts.
struct tuning_phase {};
struct frozen_phase {};

template <class View>
using generator_for = basic_generator<typename View::number>;

namespace detail {

struct ignore_transitions {
  void operator()(const auto&... /*emitted*/) const {}
};

template <class Mover, class View, class... Phase>
concept steps = requires(Mover& mover, View& view, generator_for<View>& random, Phase... phase) {
  mover.step(view, random, phase...);
};

template <class Mover, class View>
concept advances = requires(Mover& mover, View& view, generator_for<View>& random, ignore_transitions emit) {
  mover.advance(view, random, std::int64_t{1}, frozen_phase{}, emit);
};

template <class Kernel, class View>
concept binds = requires(const Kernel& kernel, View& view) { kernel.bind(view); };

template <class Kernel>
concept thread_safe_kernel = requires { requires Kernel::thread_safe; };

template <class Kernel>
concept exchanging_kernel = requires(const Kernel& kernel) {
  { kernel.exchange_interval() } -> std::convertible_to<std::int64_t>;
};

template <class Kernel>
concept one_chain_kernel = requires { requires Kernel::called == calling::one_at_a_time; };

/// A kernel with only `step(view, random)`. It works on the declared scale, and may return nothing, whether
/// it accepted, or a `transition`.
template <class Kernel, bool HasMutatingStep>
struct simple_mover {
  [[no_unique_address]] stateful_callable<Kernel, HasMutatingStep> instance;

  template <class View>
    requires steps<Kernel, View>
  [[gnu::always_inline]] auto step(View& view, generator_for<View>& random) {
    using info = transition<typename View::number>;
    Kernel& kernel = instance.get();
    using result = decltype(kernel.step(view, random));
    if constexpr (continuous_view<View>) view.use(scale::declared);
    if constexpr (std::is_void_v<result>) {
      kernel.step(view, random);
      return info{};
    } else if constexpr (std::derived_from<result, info>) {
      return kernel.step(view, random);
    } else {
      return info{typename View::number(kernel.step(view, random))};
    }
  }

  void serialize(archive& archive) { instance.serialize(archive); }
};

}  // namespace detail

template <class Kernel, class View>
[[nodiscard]] auto make_mover(const Kernel& kernel, View& view) {
  if constexpr (detail::binds<Kernel, View>) {
    return kernel.bind(view);
  } else {
    using mover_type = detail::simple_mover<Kernel, !detail::steps<const Kernel, View>>;
    return mover_type{decltype(mover_type::instance)(kernel)};
  }
}

template <class Kernel, class View>
using mover_for = decltype(make_mover(std::declval<const Kernel&>(), std::declval<View&>()));

/// Moves the live lanes of a view: by `step`, where all finish together, or by `advance`, where they do not.
template <class Mover, class View>
concept mover =
    std::copy_constructible<Mover> &&
    (detail::steps<Mover, View, frozen_phase> || detail::steps<Mover, View> || detail::advances<Mover, View>);

template <class Kernel, class Target>
concept kernel_for = std::copy_constructible<Kernel> && target<Target> &&
                     mover<mover_for<Kernel, typename Target::template view<lanes<1>>>,
                           typename Target::template view<lanes<1>>>;

/// One transition in every live lane, whatever the mover's form. Kernels that wrap others call this.
template <class View, mover<View> Mover, class Phase>
inline auto take_step(Mover& mover, View& view, generator_for<View>& random, Phase phase) {
  if constexpr (detail::steps<Mover, View, Phase>) {
    return mover.step(view, random, phase);
  } else if constexpr (detail::steps<Mover, View>) {
    return mover.step(view, random);
  } else {
    transition<typename View::number> merged;
    mover.advance(view, random, std::int64_t{1}, phase, [&](const auto& finished, const auto& info) {
      merged = {select(finished, info.accepted, merged.accepted),
                select(finished, info.log_ratio, merged.log_ratio)};
    });
    return merged;
  }
}

/// `count` transitions in every live lane. After each, with the view at the new state, it calls `emit(info)`
/// if all lanes finished together, or else `emit(finished_lanes, info)`.
template <class View, mover<View> Mover, class Phase>
inline void advance(Mover& mover, View& view, generator_for<View>& random, std::int64_t count, Phase phase,
                    auto emit) {
  if constexpr (detail::advances<Mover, View>) {
    mover.advance(view, random, count, phase, emit);
  } else {
    for (; count > 0; --count) emit(take_step(mover, view, random, phase));
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
