// The Bernoulli distribution, by its chance or the logit of it.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct bernoulli_family : scalar_family {
  static constexpr const char* name = "bernoulli";
  static constexpr std::array argument_names{"x", "chance"};
  using arguments = list_of<domains::binary, domains::unit_interval>;
  using terms = list_of<reads<0, 1>>;

  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& chance) {
    return log((1 - x) + (((2 * x) - 1) * chance));
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& chance) {
    return select(random.uniform() < chance, 1.0, 0.0);
  }
};

struct bernoulli_logit_family : scalar_family {
  static constexpr const char* name = "bernoulli_logit";
  static constexpr std::array argument_names{"x", "log_odds"};
  using arguments = list_of<domains::binary, domains::finite>;
  using terms = list_of<reads<0, 1>>;

  [[gnu::always_inline]] static auto term(reads<0, 1> /*term*/, const auto& x, const auto& log_odds) {
    return -log1p_exp((1 - (2 * x)) * log_odds);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& log_odds) {
    return select(isnan(T(log_odds)), not_a_number, bernoulli_family::draw(random, inv_logit(log_odds)));
  }
};

}  // namespace detail

/// 1 with probability `chance`, otherwise 0.
[[nodiscard, gnu::always_inline]] inline auto bernoulli(const auto& chance) {
  return detail::member_of<detail::bernoulli_family>(chance);
}

/// `bernoulli(inv_logit(log_odds))`, exact far into both tails.
[[nodiscard, gnu::always_inline]] inline auto bernoulli_logit(const auto& log_odds) {
  return detail::member_of<detail::bernoulli_logit_family>(log_odds);
}

}  // namespace mixwell::inline MIXWELL_ABI
