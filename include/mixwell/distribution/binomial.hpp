// The binomial distribution, by its chance or the logit of it.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/random/counts.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// What does not depend on how the chance is given.
struct trials_family : scalar_family {
  using relations = list_of<domains::at_most<0, 1>>;
  using terms = list_of<reads<0, 1>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& trials) {
    return select(has_large_counts(x, trials), 0.0, log_choose(trials, x));
  }

  [[gnu::always_inline]] static auto has_large_counts(const auto& x, const auto& trials) {
    return min(value_of(x), value_of(trials) - value_of(x)) > max_plain_shape;
  }
  template <class T>
  static T compute_from_odds(const T& x, const T& trials, const factored_ratio<T>& odds) {
    return compute_log_beta_kernel<T>(x, trials - x, odds) + log(trials) - log(x) - log(trials - x);
  }
};

struct binomial_family : trials_family {
  static constexpr const char* name = "binomial";
  static constexpr std::array argument_names{"x", "trials", "chance"};
  using arguments = list_of<domains::count, domains::count, domains::unit_interval>;
  using trials_family::term;

  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& trials,
                                          const auto& chance) {
    return fallback<&compute_large_count_term<fallback_number>, arguments>::replace_lanes(
        has_large_counts(x, trials), log_power(x, log(chance)) + log_power(trials - x, log1p(-chance)), x,
        trials, chance);
  }
  template <class T>
  static T compute_large_count_term(const T& x, const T& trials, const T& chance) {
    return compute_from_odds(x, trials, {chance, 1 - chance});
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& trials, const auto& chance) {
    return binomial_variate<T>(trials, chance, random);
  }
};

struct binomial_logit_family : trials_family {
  static constexpr const char* name = "binomial_logit";
  static constexpr std::array argument_names{"x", "trials", "log_odds"};
  using arguments = list_of<domains::count, domains::count, domains::finite>;
  using trials_family::term;

  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& trials,
                                          const auto& log_odds) {
    // In terms of the rarer outcome, so that nothing cancels.
    const auto likely = log_odds > 0;
    const auto rarer = select(likely, -log_odds, log_odds);
    return fallback<&compute_large_count_term<fallback_number>, arguments>::replace_lanes(
        has_large_counts(x, trials),
        log_power(select(likely, trials - x, x), rarer) - (trials * log1p_exp(rarer)), x, trials, log_odds);
  }
  template <class T>
  static T compute_large_count_term(const T& x, const T& trials, const T& log_odds) {
    return compute_from_odds(x, trials, {1, 1, log_odds});
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& trials, const auto& log_odds) {
    const T rarer = binomial_variate<T>(trials, inv_logit(-abs(log_odds)), random);
    return select(log_odds > 0, trials - rarer, rarer);
  }
};

}  // namespace detail

/// The number of successes.
[[nodiscard, gnu::always_inline]] inline auto binomial(const auto& trials, const auto& chance) {
  return detail::member_of<detail::binomial_family>(trials, chance);
}

/// `binomial(trials, inv_logit(log_odds))`, exact far into both tails.
[[nodiscard, gnu::always_inline]] inline auto binomial_logit(const auto& trials, const auto& log_odds) {
  return detail::member_of<detail::binomial_logit_family>(trials, log_odds);
}

}  // namespace mixwell::inline MIXWELL_ABI
