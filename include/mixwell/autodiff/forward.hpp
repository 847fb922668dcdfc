// The number that carries its whole gradient, which beats a tape when there are only a few parameters.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

#include <mixwell/autodiff/rules.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Lanes with their derivatives by inputs `N...`. Unlike a `dual` it keeps one type through every operation,
/// as a user's function expects. Spell it `forward_number<T, Count>`.
template <lane_number T, std::size_t... N>
struct basic_forward {
  T value;
  std::array<T, sizeof...(N)> slopes;

  basic_forward() = default;
  [[gnu::always_inline]] basic_forward(const basic_forward& other)
      : value(detail::in_registers(other.value)), slopes{detail::in_registers(other.slopes[N])...} {}
  [[gnu::always_inline]] basic_forward& operator=(
      const basic_forward& other) {  // NOLINT(*-self-assignment, cert-oop54-cpp)
    value = other.value;
    ((slopes[N] = other.slopes[N]), ...);
    return *this;
  }
  ~basic_forward() = default;
  template <detail::operand X>
    requires(!derivative_number<X> && std::convertible_to<X, T>)
  [[gnu::always_inline]] basic_forward(const X& constant)  // NOLINT(google-explicit-constructor)
      : value(constant), slopes{(void(N), T(0))...} {}
  [[gnu::always_inline]] basic_forward(std::in_place_t /*tag*/, const T& at, const auto&... given)
      : value(at), slopes{T(given)...} {}

  /// Input number `index`.
  [[nodiscard, gnu::always_inline]] static basic_forward input(const T& at, std::size_t index) {
    return {std::in_place, at, (N == index ? 1 : 0)...};
  }

  [[nodiscard, gnu::always_inline]] static basic_forward chained(const T& at, const auto&... arguments) {
    return {std::in_place, at, total_slope<N>(arguments...)...};
  }
  [[nodiscard, gnu::always_inline]] static basic_forward blend(const typename T::mask& which,
                                                               const basic_forward& yes,
                                                               const basic_forward& no) {
    return {std::in_place, select(which, yes.value, no.value), select(which, yes.slopes[N], no.slopes[N])...};
  }

 private:
  template <std::size_t Index>
  [[nodiscard, gnu::always_inline]] static T total_slope(const auto&... arguments) {
    return (share<Index>(arguments) + ...);
  }

  template <std::size_t Index, class X, class Slope>
  [[nodiscard, gnu::always_inline]] static auto share([[maybe_unused]] const dependence<X, Slope>& each) {
    if constexpr (!derivative_number<X>) {
      return -0.0;  // Adding it changes no number, so the compiler drops it.
    } else {
      return detail::strict_product(each.slope, each.argument.slopes[Index]);
    }
  }
};

template <class T, std::size_t... N>
inline constexpr bool enable_number<basic_forward<T, N...>> = true;

namespace detail {

template <class T, std::size_t... N>
basic_forward<T, N...> forward_of(std::index_sequence<N...>);

template <class X>
inline constexpr std::size_t inputs_of = 0;
template <class T, std::size_t... N>
inline constexpr std::size_t inputs_of<basic_forward<T, N...>> = sizeof...(N);

}  // namespace detail

template <lane_number T, std::size_t Count>
using forward_number = decltype(detail::forward_of<T>(std::make_index_sequence<Count>{}));

template <lane_number T, class... X, class... Slopes>
  requires((detail::inputs_of<X> > 0) || ...)
[[nodiscard, gnu::always_inline]] inline auto chain(const T& value,
                                                    const dependence<X, Slopes>&... arguments) {
  return forward_number<T, (detail::inputs_of<X> | ...)>::chained(value, arguments...);
}

template <class Register, std::size_t... I, number Yes, number No>
  requires(detail::inputs_of<Yes> + detail::inputs_of<No> > 0)
[[nodiscard, gnu::always_inline]] inline auto select(const basic_mask<Register, I...>& which, const Yes& yes,
                                                     const No& no) {
  return common_number<Yes, No>::blend(which, yes, no);
}

}  // namespace mixwell::inline MIXWELL_ABI
