// "And" and "or" for any mix of masks and bools, where `&` would turn a mask into one bool.
#pragma once

#include <concepts>

#include <mixwell/simd/mask.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// What comparing two of `T` gives.
template <class T>
using truth_of = decltype(std::declval<T>() < std::declval<T>());

template <class A, class B>
[[nodiscard, gnu::always_inline]] inline auto both(const A& a, const B& b) {
  if constexpr (std::same_as<A, B>) {
    return static_cast<A>(a & b);
  } else if constexpr (std::same_as<A, bool>) {
    return a ? b : B(false);
  } else {
    return b ? a : A(false);
  }
}

template <class A, class B>
[[nodiscard, gnu::always_inline]] inline auto either(const A& a, const B& b) {
  if constexpr (std::same_as<A, B>) {
    return static_cast<A>(a | b);
  } else if constexpr (std::same_as<A, bool>) {
    return a ? B(true) : b;
  } else {
    return b ? A(true) : a;
  }
}

[[nodiscard, gnu::always_inline]] inline bool all_of() { return true; }
[[nodiscard, gnu::always_inline]] inline auto all_of(const auto& first, const auto&... rest) {
  return both(first, detail::all_of(rest...));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
