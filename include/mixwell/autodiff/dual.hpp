// Forward-mode derivatives whose type says which partials exist, so that none is ever multiplied by zero.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <mixwell/autodiff/rules.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A set of a function's arguments: bit `I`, from 0 to 62, stands for argument `I`.
using argument_set = std::uint64_t;

namespace detail {

/// A flag in an `argument_set`, for hot loops: these duals, and all computed from them, multiply derivatives
/// with `*` and not `strict_product`. Their partials are either the same or NaN.
inline constexpr argument_set ieee_products = argument_set{1} << 63U;

[[nodiscard]] constexpr std::size_t nth_argument(argument_set set, std::size_t n) {
  for (; n > 0; --n) set &= set - 1;
  return static_cast<std::size_t>(std::countr_zero(set));
}

}  // namespace detail

/// A `double` or lanes, with its partial derivatives by the arguments in `Active`.
template <plain_number T, argument_set Active>
struct dual {
  using value_type = T;
  static constexpr auto count = static_cast<std::size_t>(std::popcount(Active & ~detail::ieee_products));

  T value;
  std::array<T, count> slopes;  ///< in the order of the arguments

  dual() = default;
  // NOLINTBEGIN(google-explicit-constructor): it mixes with constants and narrower duals as a double does.
  template <detail::operand X>
    requires(!derivative_number<X> && std::convertible_to<X, T>)
  [[gnu::always_inline]] dual(const X& constant) : value(static_cast<T>(constant)), slopes{} {}
  template <std::convertible_to<T> U, argument_set Fewer>
    requires((Fewer & ~Active) == 0)
  [[gnu::always_inline]] dual(const dual<U, Fewer>& x) : dual(x, std::make_index_sequence<count>{}) {}
  // NOLINTEND(google-explicit-constructor)
  [[gnu::always_inline]] dual(std::in_place_t /*tag*/, const T& at, const auto&... given)
      : value(at), slopes{T(given)...} {}

  /// By argument `Index`; 0 if that is not active.
  template <std::size_t Index>
  [[nodiscard, gnu::always_inline]] T partial() const {
    if constexpr (((Active >> Index) & 1) != 0) {
      return std::get<std::popcount(Active & ((argument_set{1} << Index) - 1))>(slopes);
    } else {
      return 0;
    }
  }

 private:
  template <std::size_t... N>
  [[gnu::always_inline]] dual(const auto& x, std::index_sequence<N...> /*all*/)
      : value(x.value), slopes{T(x.template partial<detail::nth_argument(Active, N)>())...} {}
};

template <class T, argument_set Active>
inline constexpr bool enable_number<dual<T, Active>> = true;

namespace detail {

template <class X>
inline constexpr argument_set active_in = 0;
template <class T, argument_set Active>
inline constexpr argument_set active_in<dual<T, Active>> = Active;

template <class X>
inline constexpr bool is_dual = false;
template <class T, argument_set Active>
inline constexpr bool is_dual<dual<T, Active>> = true;

template <class... X>
concept some_dual = (is_dual<X> || ...);

/// The sum of slope times partial over just those arguments that have a partial by `Index`.
template <std::size_t Index, bool Strict, class X, class Slope, class... Others, class... OtherSlopes>
[[nodiscard, gnu::always_inline]] inline auto total_slope(const dependence<X, Slope>& first,
                                                          const dependence<Others, OtherSlopes>&... others) {
  if constexpr (((active_in<X> >> Index) & 1) == 0) {
    return total_slope<Index, Strict>(others...);
  } else if constexpr ((((active_in<Others> | ... | 0) >> Index) & 1) != 0) {
    return total_slope<Index, Strict>(first) + total_slope<Index, Strict>(others...);
  } else if constexpr (Strict) {
    return strict_product(first.slope, first.argument.template partial<Index>());
  } else {
    return first.slope * first.argument.template partial<Index>();
  }
}

template <argument_set Active, class T, std::size_t... N>
[[nodiscard, gnu::always_inline]] inline dual<T, Active> chained(std::index_sequence<N...> /*all*/,
                                                                 const T& value,
                                                                 [[maybe_unused]] const auto&... arguments) {
  return {std::in_place, value,
          total_slope<nth_argument(Active, N), (Active & ieee_products) == 0>(arguments...)...};
}

template <class Dual, std::size_t... N>
[[nodiscard, gnu::always_inline]] inline Dual blended(std::index_sequence<N...> /*all*/, const auto& which,
                                                      const Dual& yes, const Dual& no) {
  return {std::in_place, select(which, yes.value, no.value),
          select(which, std::get<N>(yes.slopes), std::get<N>(no.slopes))...};
}

template <argument_set Active, std::size_t Index, class X>
[[nodiscard, gnu::always_inline]] inline decltype(auto) seeded(const X& x) {
  if constexpr (((Active >> Index) & 1) != 0) {
    return dual<common_number<X>, (argument_set{1} << Index) | (Active & ieee_products)>(std::in_place, x, 1);
  } else {
    return x;
  }
}

template <argument_set Active, std::size_t... I>
[[nodiscard, gnu::always_inline]] inline auto call_seeded(std::index_sequence<I...> /*all*/, const auto& f,
                                                          const auto&... arguments) {
  const auto result = f(seeded<Active, I>(arguments)...);
  return dual<value_type_of<decltype(result)>, Active>(result);
}

}  // namespace detail

template <plain_number T, class... X, class... Slopes>
  requires detail::some_dual<X...>
[[nodiscard, gnu::always_inline]] inline auto chain(const T& value,
                                                    const dependence<X, Slopes>&... arguments) {
  constexpr argument_set active = (detail::active_in<X> | ...);
  return detail::chained<active>(std::make_index_sequence<dual<T, active>::count>{}, value, arguments...);
}

template <class Register, std::size_t... I, number Yes, number No>
  requires detail::some_dual<Yes, No>
[[nodiscard, gnu::always_inline]] inline auto select(const basic_mask<Register, I...>& which, const Yes& yes,
                                                     const No& no) {
  using result = dual<basic_lanes<Register, I...>, detail::active_in<Yes> | detail::active_in<No>>;
  return detail::blended<result>(std::make_index_sequence<result::count>{}, which, yes, no);
}

/// `f(arguments...)` as a `dual` with its partials by the arguments in `Active`. The others, which may be of
/// any type, reach `f` as they are.
template <argument_set Active>
[[nodiscard, gnu::always_inline]] inline auto partials_by(const auto& f, const auto&... arguments) {
  return detail::call_seeded<Active>(std::make_index_sequence<sizeof...(arguments)>{}, f, arguments...);
}

/// The same by position: `partials<0, 2>(f, a, b, c)` has `value`, `partial<0>()` and `partial<2>()`.
template <std::size_t... Active>
[[nodiscard, gnu::always_inline]] inline auto partials(const auto& f, const auto&... arguments) {
  return partials_by<((argument_set{1} << Active) | ... | 0)>(f, arguments...);
}

}  // namespace mixwell::inline MIXWELL_ABI

template <class T, mixwell::argument_set A, class U, mixwell::argument_set B>
struct std::common_type<mixwell::dual<T, A>, mixwell::dual<U, B>> {
  using type = mixwell::dual<std::common_type_t<T, U>, A | B>;
};
template <class T, mixwell::argument_set Active, mixwell::plain_number U>
struct std::common_type<mixwell::dual<T, Active>, U> {
  using type = mixwell::dual<std::common_type_t<T, U>, Active>;
};
template <mixwell::plain_number U, class T, mixwell::argument_set Active>
struct std::common_type<U, mixwell::dual<T, Active>> : std::common_type<mixwell::dual<T, Active>, U> {};
