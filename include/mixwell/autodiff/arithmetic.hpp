// What all numbers that carry derivatives share: their operators, by the chain rule.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <mixwell/autodiff/strict_product.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A number with a `value` and derivatives. Its `chain(value, by(x, dx), by(y, dy), ...)`, found by argument,
/// makes the result of a function from the function's value and slopes.
template <class T>
concept derivative_number = class_number<T> && !lane_number<T>;

/// `x` without its derivatives.
template <number X>
[[nodiscard, gnu::always_inline]] inline auto value_of(const X& x) {
  if constexpr (derivative_number<X>) {
    return x.value;
  } else {
    return common_number<X>(x);
  }
}
template <class Register, std::size_t... I>
[[nodiscard, gnu::always_inline]] inline basic_lanes<Register, I...> value_of(
    const basic_mask<Register, I...>& truth) {
  return truth;
}

/// A function's argument, and the function's slope in it. `chain` ignores arguments that are plain numbers.
template <class X, class Slope>
struct dependence {
  const X& argument;
  Slope slope;
};

template <class X, plain_number Slope>
[[nodiscard, gnu::always_inline]] inline dependence<X, common_number<Slope>> by(const X& x,
                                                                                const Slope& slope) {
  return {x, common_number<Slope>(slope)};
}

namespace detail {

template <class T>
inline constexpr bool is_mask = false;
template <class Register, std::size_t... I>
inline constexpr bool is_mask<basic_mask<Register, I...>> = true;

template <class T>
concept operand = number<T> || is_mask<T>;

template <class... Operands>
concept some_derivative = (derivative_number<Operands> || ...) && (operand<Operands> && ...);

template <class X>
using value_type_of = decltype(value_of(std::declval<X>()));

}  // namespace detail

template <class A, class B>
  requires detail::some_derivative<A, B>
[[nodiscard, gnu::always_inline]] inline auto operator+(const A& a, const B& b) {
  return chain(value_of(a) + value_of(b), by(a, 1), by(b, 1));
}
template <class A, class B>
  requires detail::some_derivative<A, B>
[[nodiscard, gnu::always_inline]] inline auto operator-(const A& a, const B& b) {
  return chain(value_of(a) - value_of(b), by(a, 1), by(b, -1));
}
template <class A, class B>
  requires detail::some_derivative<A, B>
[[nodiscard, gnu::always_inline]] inline auto operator*(const A& a, const B& b) {
  return chain(value_of(a) * value_of(b), by(a, value_of(b)), by(b, value_of(a)));
}
template <class A, class B>
  requires detail::some_derivative<A, B>
[[nodiscard, gnu::always_inline]] inline auto operator/(const A& a, const B& b) {
  const auto ratio = value_of(a) / value_of(b);
  const auto inverse = 1 / value_of(b);
  return chain(ratio, by(a, inverse), by(b, -ratio * inverse));
}

template <derivative_number X>
[[nodiscard, gnu::always_inline]] inline X operator+(const X& x) {
  return x;
}
template <derivative_number X>
[[nodiscard, gnu::always_inline]] inline X operator-(const X& x) {
  return chain(-x.value, by(x, -1));
}

// clang-format off
template <derivative_number X> [[gnu::always_inline]] inline X& operator+=(X& a, const detail::operand auto& b) { return a = a + b; }
template <derivative_number X> [[gnu::always_inline]] inline X& operator-=(X& a, const detail::operand auto& b) { return a = a - b; }
template <derivative_number X> [[gnu::always_inline]] inline X& operator*=(X& a, const detail::operand auto& b) { return a = a * b; }
template <derivative_number X> [[gnu::always_inline]] inline X& operator/=(X& a, const detail::operand auto& b) { return a = a / b; }

template <class A, class B> requires detail::some_derivative<A, B> [[nodiscard, gnu::always_inline]] inline auto operator<(const A& a, const B& b) { return value_of(a) < value_of(b); }
template <class A, class B> requires detail::some_derivative<A, B> [[nodiscard, gnu::always_inline]] inline auto operator<=(const A& a, const B& b) { return value_of(a) <= value_of(b); }
template <class A, class B> requires detail::some_derivative<A, B> [[nodiscard, gnu::always_inline]] inline auto operator>(const A& a, const B& b) { return value_of(a) > value_of(b); }
template <class A, class B> requires detail::some_derivative<A, B> [[nodiscard, gnu::always_inline]] inline auto operator>=(const A& a, const B& b) { return value_of(a) >= value_of(b); }
template <class A, class B> requires detail::some_derivative<A, B> [[nodiscard, gnu::always_inline]] inline auto operator==(const A& a, const B& b) { return value_of(a) == value_of(b); }
template <class A, class B> requires detail::some_derivative<A, B> [[nodiscard, gnu::always_inline]] inline auto operator!=(const A& a, const B& b) { return value_of(a) != value_of(b); }
// clang-format on

}  // namespace mixwell::inline MIXWELL_ABI
