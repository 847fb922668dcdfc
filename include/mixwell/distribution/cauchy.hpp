// The Cauchy distribution.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/ratios.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct cauchy_family : scalar_family {
  static constexpr const char* name = "cauchy";
  static constexpr std::array argument_names{"x", "location", "scale"};
  using arguments = list_of<domains::finite, domains::finite, domains::above_zero>;
  using terms = list_of<reads<2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<2> /*term*/, const auto& scale) {
    return -log_pi - log(scale);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& location,
                                          const auto& scale) {
    return student_t_exponent<true>::evaluate(x - location, scale);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& location, const auto& scale) {
    const T above = random.normal();
    return clamp_variate(fma(scale, above / random.normal(), location));
  }
};

}  // namespace detail

/// `scale` is half the distance between the quartiles.
[[nodiscard, gnu::always_inline]] inline auto cauchy(const auto& location, const auto& scale) {
  return detail::member_of<detail::cauchy_family>(location, scale);
}

}  // namespace mixwell::inline MIXWELL_ABI
