// Gamma and beta variates, in every lane at once.
#pragma once

#include <concepts>
#include <limits>

#include <mixwell/random/generator.hpp>
#include <mixwell/simd/logic.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

inline constexpr double tiniest = std::numeric_limits<double>::min();

/// `factor * exp(exponent) / divisor` for a positive factor, also where the exponential is out of range.
template <class T>
[[nodiscard]] T multiply_by_exp(const T& factor, const T& exponent, const T& divisor = 1) {
  const T product = factor * exp(exponent) / divisor;
  const auto is_extreme = abs(exponent) > 650;
  if (!any(is_extreme)) [[likely]] {
    return product;
  }
  return select(is_extreme, exp(exponent + (log(factor) - log(divisor))), product);
}

/// With d = shape - 1/3, Marsaglia and Tsang (2000) propose d (1 + t)³, where t is normal with variance 1 /
/// 9d, and keep it with probability exp(-3d R(t)), where R(t) is the integral of s³ / (1 + s) from 0 to t.
/// Here `root` is √d and `step` is t √d, so that the usual case needs no division.
template <class T>
struct gamma_trial {
  T step;
  T u;

  [[gnu::always_inline]] explicit gamma_trial(basic_generator<T>& random)
      : step((1. / 3) * random.normal()), u(random.uniform()) {}

  /// From R(t) <= t⁴ / (4 (1 + min(t, 0))). The paper's squeeze misses 8% of the time, so in every other pack
  /// of eight; this one misses hardly more often than the exact test.
  [[nodiscard, gnu::always_inline]] auto surely_kept(const auto& root) const {
    // For one chain, `min(step, 0.0)` would compile to a branch that fails half of the time.
    return 0.75 * square(square(step)) < (u * root) * fma(0.5, step - abs(step), root);
  }

  [[nodiscard, gnu::always_inline]] auto refused(const T& root) const {
    const T t = step / root;
    const auto outside = t <= -1;
    const T integral = (t * fma(t, fma(t, 1. / 3, -0.5), 1)) - log(select(outside, 1.0, 1 + t));
    return either(outside, log(1 - u) > (-3 * square(root)) * integral);
  }
};

/// The rare part of the rejection loop, which gives the step that is kept. It makes the next trial before it
/// knows that one is needed, so that no branch waits for the logarithms. A NaN is never refused, so it ends.
template <class T>
[[nodiscard, gnu::noinline]] T settle_gamma(gamma_trial<T> trial, const T& root, basic_generator<T>& random) {
  T step = trial.step;
  for (auto doubtful = !trial.surely_kept(root);;) {
    const auto refused = both(doubtful, trial.refused(root));
    trial = gamma_trial<T>(random);
    step = select(refused, trial.step, step);
    const auto next_doubtful = !trial.surely_kept(root);
    if (!any(both(doubtful, next_doubtful))) return step;
    doubtful = both(refused, next_doubtful);
  }
}

/// For a shape of at least 1. One that is a `double` keeps its set-up out of the vector unit.
template <class T>
[[nodiscard, gnu::always_inline]] inline T gamma_from_one(const auto& shape, const auto& rate,
                                                          basic_generator<T>& random) {
  const auto root = sqrt(abs(shape - (1. / 3)));
  gamma_trial<T> trial(random);
  if (!all(trial.surely_kept(root))) [[unlikely]] {
    trial.step = settle_gamma<T>(trial, root, random);
  }
  const T moved = root + trial.step;
  return square(moved) * (moved / (root * rate));
}

/// A gamma variate is `factor * exp(exponent)`, which may be far below the smallest double.
template <class T>
struct scaled_gamma {
  T factor;
  T exponent;
};

/// Below 1, a gamma(shape + 1) variate times u^(1 / shape).
template <class T>
[[nodiscard, gnu::noinline]] scaled_gamma<T> gamma_of_any_shape(const T& shape, basic_generator<T>& random) {
  const T valid = select(both(shape > 0, shape < infinity), shape, not_a_number);
  return {gamma_from_one(select(shape < 1, valid + 1, valid), 1.0, random),
          select(shape < 1, -random.exponential() / max(shape, 1e-300), 0.0)};
}

[[nodiscard, gnu::always_inline]] inline bool all_from_one(const auto& shape) {
  // The upper limit keeps the product of the root of the shape and a rate of 1e300 in range.
  return all(both(shape >= 1, shape < 1e16));
}

}  // namespace detail

/// A shape that is not positive and finite gives NaN.
template <class T>
[[nodiscard, gnu::always_inline]] inline T gamma_variate(const std::convertible_to<T> auto& shape,
                                                         const std::convertible_to<T> auto& rate,
                                                         basic_generator<T>& random) {
  if (detail::all_from_one(shape)) [[likely]] {
    return detail::gamma_from_one(shape, rate, random);
  }
  const auto [factor, exponent] = detail::gamma_of_any_shape<T>(shape, random);
  return detail::multiply_by_exp<T>(factor, exponent, rate);
}

/// With rate 1.
template <class T>
[[nodiscard, gnu::always_inline]] inline T gamma_variate(const std::convertible_to<T> auto& shape,
                                                         basic_generator<T>& random) {
  return gamma_variate(shape, 1.0, random);
}

/// The logarithm of a gamma variate, which stays finite for tiny shapes.
template <class T>
[[nodiscard]] T log_gamma_variate(const std::convertible_to<T> auto& shape, basic_generator<T>& random) {
  const auto [factor, exponent] = detail::gamma_of_any_shape<T>(shape, random);
  return log(factor) + exponent;
}

/// A shape that is not positive and finite gives NaN.
template <class T>
[[nodiscard]] T beta_variate(const std::convertible_to<T> auto& a, const std::convertible_to<T> auto& b,
                             basic_generator<T>& random) {
  if (detail::all_from_one(a) && detail::all_from_one(b)) {
    const T x = detail::gamma_from_one(a, 1.0, random);
    return x / (x + detail::gamma_from_one(b, 1.0, random));
  }
  const auto x = detail::gamma_of_any_shape<T>(a, random);
  const auto y = detail::gamma_of_any_shape<T>(b, random);
  return x.factor / fma(y.factor, exp(y.exponent - x.exponent), x.factor);
}

}  // namespace mixwell::inline MIXWELL_ABI
