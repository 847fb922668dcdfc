// A small function differentiated as one step, however many operations it holds.
#pragma once

#include <cstddef>
#include <utility>

#include <mixwell/autodiff/dual.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A number that carries derivatives by all of a target's parameters, so that each of its steps is dear.
template <class X>
concept gradient_number = derivative_number<X> && !is_dual<X>;

template <class X>
[[nodiscard, gnu::always_inline]] inline decltype(auto) stripped(const X& x) {
  if constexpr (gradient_number<X>) {
    return in_registers(x.value);
  } else {
    return x;
  }
}

template <std::size_t... I, class F, class... X>
[[nodiscard, gnu::always_inline]] inline auto in_one_step(std::index_sequence<I...> /*all*/, const F& f,
                                                          const X&... arguments) {
  constexpr argument_set active = ((argument_set{gradient_number<X>} << I) | ...);
  const auto local = partials_by<active | ieee_products>(f, stripped(arguments)...);
  return chain(local.value, by(arguments, local.template partial<I>())...);
}

/// `f(arguments...)`, where `f` takes any mix of number types and holds no number with derivatives itself.
template <class... X>
[[nodiscard, gnu::always_inline]] inline auto primitive(const auto& f, const X&... arguments) {
  if constexpr ((gradient_number<X> || ...)) {
    return in_one_step(std::index_sequence_for<X...>{}, f, arguments...);
  } else {
    return f(arguments...);
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
