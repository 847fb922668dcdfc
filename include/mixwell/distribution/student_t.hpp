// Student's t distribution.
#pragma once

#include <array>

#include <mixwell/distribution/distribution.hpp>
#include <mixwell/distribution/ratios.hpp>
#include <mixwell/random/gamma.hpp>
#include <mixwell/simd/log_terms.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

struct student_t_family : scalar_family {
  static constexpr const char* name = "student_t";
  static constexpr std::array argument_names{"x", "freedom", "location", "scale"};
  using arguments = list_of<domains::finite, domains::above_zero, domains::finite, domains::above_zero>;
  using terms = list_of<reads<1>, reads<3>, reads<0, 1, 2, 3>>;

  [[gnu::always_inline]] static auto term(reads<1> /*term*/, const auto& freedom) {
    return log_rising(0.5 * freedom, 0.5) - (0.5 * (log(freedom) + log_pi));
  }
  [[gnu::always_inline]] static auto term(reads<3> /*term*/, const auto& scale) { return -log(scale); }
  [[gnu::always_inline]] static auto term(reads<0, 1, 2, 3> /*term*/, const auto& x, const auto& freedom,
                                          const auto& location, const auto& scale) {
    return student_t_exponent<false>::evaluate(x - location, scale, freedom);
  }

  template <class T>
  static T draw(basic_generator<T>& random, const auto& freedom, const auto& location, const auto& scale) {
    if (any(freedom < min_plain_freedom)) [[unlikely]] {
      const T log_sd = log(scale) + draw_log_stretch(random, freedom);
      const T z = random.normal();
      return clamp_variate<T>(location + (select(z < 0, -1.0, 1.0) * exp(log_sd + log(abs(z)))));
    }
    const T sd = scale * stretch(random, freedom);
    return clamp_variate(fma(sd, random.normal(), location));
  }

  /// The factor that turns normal variates into t variates.
  template <class T>
  static T stretch(basic_generator<T>& random, const auto& freedom) {
    if (any(freedom < min_plain_freedom)) [[unlikely]] {
      return min(exp(draw_log_stretch(random, freedom)), max_variate);
    }
    return sqrt((0.5 * freedom) / max(gamma_variate(0.5 * freedom, random), tiniest));
  }

 private:
  /// Below this, a gamma(freedom / 2) variate underflows with a probability above 1e-15.
  static constexpr double min_plain_freedom = 0.1;

  template <class T>
  [[gnu::noinline]] static T draw_log_stretch(basic_generator<T>& random, const auto& freedom) {
    return 0.5 * (log(0.5 * freedom) - log_gamma_variate(0.5 * freedom, random));
  }
};

}  // namespace detail

/// With `freedom` degrees of freedom, which need not be whole.
[[nodiscard, gnu::always_inline]] inline auto student_t(const auto& freedom, const auto& location,
                                                        const auto& scale) {
  return detail::member_of<detail::student_t_family>(freedom, location, scale);
}

}  // namespace mixwell::inline MIXWELL_ABI
