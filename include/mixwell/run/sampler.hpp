// The sampler: a target, a kernel and diagnostics, combined at compile time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/run/chains.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class T, class... All>
inline constexpr bool named_once =
    (int{std::is_same_v<T, All>} + ...) == 1 || requires { requires T::repeatable; };

template <bool Fits, class Target, class Kernel, class... Diagnostics>
struct sampler_types {
  using policies = std::tuple<>;
};
template <class Target, class Kernel, class... Named>
struct sampler_types<true, Target, Kernel, Named...> {
  template <class One, std::size_t Place>
  using distinct =
      std::conditional_t<first_place<One, Named...> == Place, policy_for<One>, repeated_policy<One, Place>>;

  template <std::size_t... Place>
  static std::tuple<distinct<Named, Place>...> policies_at(std::index_sequence<Place...>);
  template <class... Diagnostics>
  static chains<Target, Kernel, Diagnostics...> chains_with(const std::tuple<Diagnostics...>*);

  using policies = decltype(policies_at(std::index_sequence_for<Named...>{}));
  using chains_type = decltype(chains_with(static_cast<const policies*>(nullptr)));
};
template <class Target, class Kernel>
struct sampler_types<true, Target, Kernel> : sampler_types<true, Target, Kernel, trace> {};

}  // namespace detail

/// With no diagnostics named it keeps the draws. With some named it keeps only what they keep.
template <class Target, class Kernel, class... Diagnostics>
class sampler {
  // Assertions on plain truth values, and not constraints, so that a mismatch is one sentence.
  static constexpr bool has_target = target<Target>;
  static constexpr bool has_kernel = kernel_for<Kernel, Target>;
  static constexpr bool has_diagnostics = (diagnostic<detail::policy_for<Diagnostics>> && ...);
  static constexpr bool has_no_repeat = (detail::named_once<Diagnostics, Diagnostics...> && ...);
  static_assert(has_target, "a sampler's first argument is a target, such as density(f, real(\"x\"))");
  static_assert(
      has_kernel || !has_target,
      "this kernel cannot move this target: random_walk needs real parameters, and a kernel of your own "
      "needs a step(view, random) that takes the target's view");
  static_assert(has_diagnostics,
                "after its target and kernel, a sampler takes only diagnostics, such as moments{}");
  static_assert(has_no_repeat, "a diagnostic can be named only once");

  static constexpr bool fits = has_kernel && has_diagnostics && has_no_repeat;
  static constexpr bool conducted = (detail::conducts_run<Diagnostics> || ...);
  using types = detail::sampler_types<fits, Target, Kernel, Diagnostics...>;

 public:
  sampler(Target target, Kernel kernel, Diagnostics... diagnostics)
      : target_(std::move(target)),
        kernel_(std::move(kernel)),
        policies_(std::make_shared<const typename types::policies>(std::move(diagnostics)...)) {}

  /// Chains at their starts, with their warm-up still to come.
  [[nodiscard]] auto prepare(const options& given = {}) const {
    static_assert(!conducted, "a sampler with a store can only run: live chains have save() and load()");
    if constexpr (fits) return typename types::chains_type(target_, kernel_, policies_, given);
  }

  /// Chains that have warmed up, with their tuning frozen.
  [[nodiscard]] auto start(const options& given = {}) const {
    auto live = prepare(given);
    live.warm_up();
    return live;
  }

  /// A run that leaves out `.chains` is compiled for one width of lanes, and not for three. Braces that suit
  /// both overloads come here, because the other is a template.
  [[nodiscard]] auto run(const detail::usual_options& given = {}) const {
    if constexpr (!conducted && requires { requires fits && detail::usually_narrow<Target, Kernel>; }) {
      using usual = detail::sampler_types<fits, Target, detail::on_usual_chains<Kernel>, Diagnostics...>;
      return run_alone<typename usual::chains_type>(detail::as_options(given));
    } else {
      return run(detail::as_options(given));
    }
  }

  template <class = void>
  [[nodiscard]] auto run(const options& given) const {
    if constexpr (conducted) {
      using conductor = std::tuple_element_t<
          detail::first_place<std::true_type, std::bool_constant<detail::conducts_run<Diagnostics>>...>,
          typename types::policies>;
      return conductor::template conduct<typename types::chains_type>(target_, kernel_, *policies_, given);
    } else {
      return run_alone<typename types::chains_type>(given);
    }
  }

  /// The same run, spread over `mpi{}`. That is an argument and no option, so that only the programs that
  /// name it compile the code which passes chains between ranks.
  template <class Ranks>
    requires Ranks::spreads_runs
  [[nodiscard]] auto run(const options& given, const Ranks& ranks) const {
    if constexpr (fits) return ranks.template spread<typename types::chains_type>(*this, given);
  }

 private:
  template <class Chains>
  [[nodiscard]] auto run_alone(const options& asked) const {
    constexpr bool judged = Chains::fit_type::judged;
    const options given = detail::for_whole_run(kernel_, target_, asked);
    detail::require(judged || given.draws || given.time_limit || given.stop.stop_possible(),
                    "draws must be given, because no diagnostic of this sampler can judge convergence: set "
                    ".draws, or add ess{} or trace{}");
    Chains live(target_, kernel_, policies_, given);
    live.warm_up();
    if constexpr (judged) {
      if (!given.draws) return live.draw_until_converged();
    } else {
      constexpr std::int64_t stretch = 1 << 16;
      while (!given.draws && !given.ranks.any(live.out_of_time())) live.draw(stretch);
    }
    // With the time up, that one draw is not taken, and the record says why.
    live.draw(given.draws.value_or(1));
    return live.result();
  }

  Target target_;
  Kernel kernel_;
  std::shared_ptr<const typename types::policies> policies_;
};

}  // namespace mixwell::inline MIXWELL_ABI
