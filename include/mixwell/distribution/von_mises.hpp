// The von Mises distribution of an angle.
#pragma once

#include <array>

#include <mixwell/distribution/cauchy.hpp>
#include <mixwell/distribution/distribution.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct von_mises_family : scalar_family {
  static constexpr const char* name = "von_mises";
  static constexpr std::array argument_names{"x", "mean", "concentration"};
  using arguments = list_of<domains::finite, domains::finite, domains::from_zero>;
  using terms = list_of<reads<2>, reads<0, 1, 2>>;

  [[gnu::always_inline]] static auto term(reads<2> /*term*/, const auto& concentration) {
    return -log_two_pi - log_scaled_bessel_i0(concentration);
  }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2> /*term*/, const auto& x, const auto& mean,
                                          const auto& concentration) {
    return (-2 * concentration) * square(sin(0.5 * (x - mean)));
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& mean, const auto& concentration) {
    // A wrapped Cauchy envelope (Best and Fisher 1979), in terms of the tangent of half the angle so that
    // nothing
    // cancels. At least 65% are kept, and a NaN is never refused.
    const auto width = 0.5 / sqrt(0.25 + abs(concentration));
    T tangent = 0;
    for (truth_of<T> pending(true); any(pending);) {
      const T proposed = cauchy_family::draw(random, 0.0, width);
      const T w = fma(abs(concentration), 2 * square(proposed) / (1 + square(proposed)), 0.5);
      tangent = select(pending, proposed, tangent);
      pending = both(pending, w - 1 - log(w) > random.exponential());
    }
    return fma(2, atan(tangent), mean);
  }
};

}  // namespace detail

/// The density has period 2π, and draws lie within π of `mean`.
[[nodiscard, gnu::always_inline]] inline auto von_mises(const auto& mean, const auto& concentration) {
  return detail::member_of<detail::von_mises_family>(mean, concentration);
}

}  // namespace mixwell::inline MIXWELL_ABI
