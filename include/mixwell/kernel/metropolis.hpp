// The Metropolis-Hastings test, which every kernel with an accept step shares.
#pragma once

#include <concepts>
#include <type_traits>

#include <mixwell/kernel/mover.hpp>
#include <mixwell/simd/toss.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// True with probability min(1, exp(log_ratio)) (Hastings 1970). A NaN ratio compares false, so the chain
/// stays.
template <class T>
[[nodiscard, gnu::always_inline]] inline auto accepts(const std::type_identity_t<T>& log_ratio,
                                                      basic_generator<T>& random) {
  return toss(log_ratio, -random.exponential());
}

/// The two acceptance rules, as types for `metropolis_hastings`.
struct metropolis_rule {
  template <class T>
  [[gnu::always_inline]] static auto test(const T& log_ratio, basic_generator<T>& random) {
    return accepts(log_ratio, random);
  }
};

/// Accepts with probability ratio / (1 + ratio) (Barker 1965).
struct barker_rule {
  template <class T>
  static auto test(const T& log_ratio, basic_generator<T>& random) {
    const T uniform = random.uniform();
    return toss(log_ratio, detail::log_in_range(uniform / (1 - uniform)));
  }
};

inline constexpr barker_rule barker{};

namespace detail {

template <class Proposer>
concept self_tuning = requires(Proposer& proposer) { proposer.tuning; };

/// Moves the lanes that pass the test to the proposal that was last evaluated.
template <class Rule, class View, class T>
[[gnu::always_inline]] inline transition<T> decide(View& view, basic_generator<T>& random,
                                                   const T& log_ratio) {
  const auto accepted = Rule::test(log_ratio, random);
  view.accept(accepted);
  return {select(accepted, T(1), T(0)), log_ratio};
}

/// The one Metropolis-Hastings mover. Its `Proposer` has `propose(view, random, phase)`, which writes
/// `view.proposal()`. Given the log density there, `proposed`, it may have `log_hastings(view, proposed)`
/// and, for after the test, `learn(view, info, proposed, phase)`.
template <class Proposer, class Rule = metropolis_rule>
struct hastings_mover : Proposer {
  using proposer = Proposer;

  template <class View, class Phase>
  transition<typename View::number> step(View& view, generator_for<View>& random, Phase phase) {
    using number = typename View::number;
    // Tuners aim at Metropolis's rates. The best step is nearly the same for Barker's.
    constexpr bool learning = std::same_as<Phase, tuning_phase> && self_tuning<Proposer>;
    this->propose(view, random, phase);
    const number proposed = view.evaluate();
    number log_ratio = proposed - view.log_density();
    if constexpr (requires { this->log_hastings(view, proposed); })
      log_ratio += this->log_hastings(view, proposed);
    const auto info = decide<std::conditional_t<learning, metropolis_rule, Rule>>(view, random, log_ratio);
    if constexpr (requires { this->learn(view, info, proposed, phase); })
      this->learn(view, info, proposed, phase);
    return info;
  }
};

}  // namespace detail

/// Evaluates `view.proposal()`, and moves there the lanes that accept. A proposal that is not symmetric
/// passes log q(position | proposal) - log q(proposal | position).
template <continuous_view View, std::convertible_to<typename View::number>... LogHastings>
  requires(sizeof...(LogHastings) <= 1)
inline transition<typename View::number> metropolis(View& view, generator_for<View>& random,
                                                    const LogHastings&... log_hastings) {
  const typename View::number proposed = view.evaluate();
  return detail::decide<metropolis_rule>(view, random,
                                         ((proposed - view.log_density()) + ... + log_hastings));
}

}  // namespace mixwell::inline MIXWELL_ABI
