// Tells a function of lanes from a function of doubles by its signature, never by compiling its body.
#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

template <class F>
struct scalar_function {
  F function;
};

}  // namespace detail

/// Has `f` called one chain at a time, with doubles, even though its call operator is a template.
template <class F>
[[nodiscard]] detail::scalar_function<F> scalar(F f) {
  return {std::move(f)};
}

namespace detail {

/// The gradient of a function that returns it together with its value.
struct from_same_call {};

template <class F, class Gradient>
struct gradient_function {
  F function;
  Gradient gradient;
};

}  // namespace detail

/// A log density and its gradient on the declared scale. `gradient` takes the same arguments, and returns the
/// derivatives in declared order: a number, a vector, or a tuple of those.
template <class F, class Gradient>
[[nodiscard]] detail::gradient_function<F, Gradient> with_gradient(F log_density, Gradient gradient) {
  return {std::move(log_density), std::move(gradient)};
}

/// The same from one call, which returns `std::tuple{log_density, derivatives...}` or a pair.
template <class F>
[[nodiscard]] detail::gradient_function<F, detail::from_same_call> with_gradient(F both) {
  return {std::move(both), {}};
}

namespace detail {

template <class F>
inline constexpr bool brings_gradient = false;
template <class F, class Gradient>
inline constexpr bool brings_gradient<gradient_function<F, Gradient>> = true;

template <class F>
inline constexpr bool is_forced_scalar = false;
template <class F>
inline constexpr bool is_forced_scalar<scalar_function<F>> = true;
template <class F, class Gradient>
inline constexpr bool is_forced_scalar<gradient_function<F, Gradient>> = is_forced_scalar<F>;

/// The user's own function, from inside `scalar`, `with_gradient` and `std::ref`.
template <class F>
[[nodiscard, gnu::always_inline]] inline auto& unwrap(F& f) {
  using plain = std::remove_const_t<F>;
  if constexpr (is_forced_scalar<plain> || brings_gradient<plain>) {
    return unwrap(f.function);
  } else if constexpr (!std::is_same_v<plain, std::unwrap_reference_t<plain>>) {
    return unwrap(f.get());
  } else {
    return f;
  }
}

template <class F>
using unwrapped = std::remove_reference_t<decltype(unwrap(std::declval<F&>()))>;

template <class Result, class... Arguments>
std::tuple<Arguments...> arguments_in(const std::function<Result(Arguments...)>&);

/// True for function pointers, `std::function`, and classes with one call operator that is not a template.
template <class F>
concept has_signature = requires(unwrapped<F>& f) { arguments_in(std::function{f}); };

/// A tuple of the argument types, as declared.
template <has_signature F>
using arguments_of = decltype(arguments_in(std::function{std::declval<unwrapped<F>&>()}));

/// 0 for a function with no signature.
template <class F>
inline constexpr std::size_t argument_count = 0;
template <has_signature F>
inline constexpr std::size_t argument_count<F> = std::tuple_size_v<arguments_of<F>>;

template <class F>
concept takes_doubles = is_forced_scalar<F> || has_signature<F>;

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
