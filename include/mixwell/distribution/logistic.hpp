// The logistic distribution.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/ratios.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct logistic_family : scalar_family {
  static constexpr const char* name = "logistic";
  static constexpr std::array argument_names{"x", "location", "scale"};
  using arguments = list_of<domains::finite, domains::finite, domains::above_zero>;
  using terms = list_of<reads<2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<2> /*term*/, const auto& scale) { return -log(scale); }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& location,
                                          const auto& scale) {
    const auto z = standardize(x - location, scale);
    return z - (2 * log1p_exp(z));
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& location, const auto& scale) {
    return fma(scale, logit(random.uniform()), location);
  }
};

}  // namespace detail

/// Distribution function `inv_logit((x - location) / scale)`.
[[nodiscard, gnu::always_inline]] inline auto logistic(const auto& location, const auto& scale) {
  return detail::member_of<detail::logistic_family>(location, scale);
}

}  // namespace mixwell::inline MIXWELL_ABI
