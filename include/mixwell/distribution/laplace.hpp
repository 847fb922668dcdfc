// The Laplace distribution.
#pragma once

#include <array>
#include <numbers>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/ratios.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct laplace_family : scalar_family {
  static constexpr const char* name = "laplace";
  static constexpr std::array argument_names{"x", "location", "scale"};
  using arguments = list_of<domains::finite, domains::finite, domains::above_zero>;
  using terms = list_of<reads<2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<2> /*term*/, const auto& scale) {
    return -std::numbers::ln2 - log(scale);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& location,
                                          const auto& scale) {
    return standardize(abs(x - location), -scale);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& location, const auto& scale) {
    const T up = random.exponential();
    return fma(scale, up - random.exponential(), location);
  }
};

}  // namespace detail

/// Density exp(-|x - location| / scale) / (2 scale).
[[nodiscard, gnu::always_inline]] inline auto laplace(const auto& location, const auto& scale) {
  return detail::member_of<detail::laplace_family>(location, scale);
}

/// Stan's name for `laplace`.
[[nodiscard]] auto double_exponential(const auto& location, const auto& scale) {
  return laplace(location, scale);
}

}  // namespace mixwell::inline MIXWELL_ABI
