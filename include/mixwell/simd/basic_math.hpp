// The functions that are an instruction or two. None of them branches.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>

#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A number that carries no derivative.
template <class T>
concept plain_number = arithmetic<T> || lane_number<T>;

namespace detail {

/// `x` as a `T`, with no copy if it is one: GCC leaves a copy of several registers in memory.
template <class T, class X>
[[nodiscard, gnu::always_inline]] inline std::conditional_t<std::same_as<T, X>, const T&, T> converted(
    const X& x) {
  if constexpr (std::same_as<T, X>) {
    return x;  // NOLINT(bugprone-return-const-ref-from-parameter)
  } else {
    return static_cast<T>(x);
  }
}

/// A copy that GCC treats as a value. A plain one stays a block of memory, and work that depends on it is
/// then never moved out of a loop. The multiplication itself is dropped.
template <lane_number T>
[[nodiscard, gnu::always_inline]] inline T in_registers(const T& x) {
  return x * 1;
}

/// Applies `f` to doubles, or to each register of lanes, where xsimd's function is found by its argument.
template <class F, plain_number X, plain_number... Rest>
[[nodiscard, gnu::always_inline]] inline auto per_register(F f, const X& x, const Rest&... rest) {
  using T = common_number<X, Rest...>;
  if constexpr (lane_number<T>) {
    return converted<T>(x).map(f, converted<T>(rest)...);
  } else {
    return f(static_cast<double>(x), static_cast<double>(rest)...);
  }
}

}  // namespace detail

// clang-format off
[[nodiscard, gnu::always_inline]] inline auto sqrt(const plain_number auto& x) { return detail::per_register([](auto r) { using std::sqrt; return sqrt(r); }, x); }
[[nodiscard, gnu::always_inline]] inline auto abs(const plain_number auto& x) { return detail::per_register([](auto r) { using std::abs; return abs(r); }, x); }
[[nodiscard]] auto floor(const plain_number auto& x) { return detail::per_register([](auto r) { using std::floor; return floor(r); }, x); }
[[nodiscard]] auto ceil(const plain_number auto& x) { return detail::per_register([](auto r) { using std::ceil; return ceil(r); }, x); }
[[nodiscard]] auto trunc(const plain_number auto& x) { return detail::per_register([](auto r) { using std::trunc; return trunc(r); }, x); }
// clang-format on

[[nodiscard]] auto fabs(const number auto& x) { return abs(x); }

[[nodiscard, gnu::always_inline]] inline auto square(const number auto& x) {
  const auto& promoted = detail::converted<common_number<std::remove_cvref_t<decltype(x)>>>(x);
  return promoted * promoted;
}

/// Halves go away from zero, as in `std::round`.
[[nodiscard]] auto round(const plain_number auto& x) {
  const auto whole = trunc(x);
  return select(x == whole, whole, whole + trunc(2 * (x - whole)));
}

/// `a * b + c`, in one instruction where the machine has it.
[[nodiscard, gnu::always_inline]] inline auto fma(const plain_number auto& a, const plain_number auto& b,
                                                  const plain_number auto& c) {
  return detail::per_register(
      []<class Register>(Register x, Register y, Register z) {
        if constexpr (std::same_as<Register, double>) {
          return (x * y) + z;
        } else {
          return xsimd::fma(x, y, z);
        }
      },
      a, b, c);
}

// `max` and `min` keep a NaN in the first argument, as the standard library's do. The overloads for two of a
// class are more specialised than `std::max`, so an unqualified call picks them when both are in sight.
template <number A, number B>
  requires(!std::same_as<A, B> || arithmetic<A>)
[[nodiscard, gnu::always_inline]] inline auto max(const A& a, const B& b) {
  using T = std::common_type_t<A, B>;
  const T& x = detail::converted<T>(a);
  const T& y = detail::converted<T>(b);
  return select(x < y, y, x);
}
template <class_number T>
[[nodiscard, gnu::always_inline]] inline T max(const T& a, const T& b) {
  return select(a < b, b, a);
}
template <number A, number B>
  requires(!std::same_as<A, B> || arithmetic<A>)
[[nodiscard, gnu::always_inline]] inline auto min(const A& a, const B& b) {
  using T = std::common_type_t<A, B>;
  const T& x = detail::converted<T>(a);
  const T& y = detail::converted<T>(b);
  return select(y < x, y, x);
}
template <class_number T>
[[nodiscard, gnu::always_inline]] inline T min(const T& a, const T& b) {
  return select(b < a, b, a);
}

[[nodiscard]] auto isnan(const number auto& x) { return x != x; }  // NOLINT(misc-redundant-expression)
[[nodiscard]] auto isinf(const number auto& x) { return abs(x) == infinity; }
[[nodiscard]] auto isfinite(const number auto& x) { return abs(x) < infinity; }

[[nodiscard]] auto fmax(const number auto& a, const number auto& b) { return max(select(isnan(a), b, a), b); }
[[nodiscard]] auto fmin(const number auto& a, const number auto& b) { return min(select(isnan(a), b, a), b); }

namespace detail {

/// `c[First] + c[First + 1] x + ...` by Estrin's scheme, whose depth is logarithmic in the degree.
template <std::size_t First = 0, std::size_t Count = 0, class T, std::size_t N>
[[nodiscard, gnu::always_inline]] inline T polynomial(const T& x, const std::array<double, N>& c) {
  constexpr std::size_t count = Count == 0 ? N : Count;
  if constexpr (count == 1) {
    return c[First];
  } else {
    constexpr std::size_t half = std::bit_ceil(count) / 2;
    T power = x;
    if constexpr (half >= 2) power *= power;
    if constexpr (half >= 4) power *= power;
    if constexpr (half >= 8) power *= power;
    if constexpr (half >= 16) power *= power;
    static_assert(half <= 16);
    return fma(polynomial<First + half, count - half>(x, c), power, polynomial<First, half>(x, c));
  }
}

/// The function `exact`, called on each lane's doubles.
template <lane_number T, std::same_as<T>... Rest>
[[nodiscard, gnu::noinline]] T per_lane(auto exact, T x, Rest... rest) {
  for (std::size_t lane = 0; lane < T::width; ++lane)
    x.set_lane(lane, exact(x.lane(lane), rest.lane(lane)...));
  return x;
}

/// `result` in the `ordinary` lanes, and `exact` in the rare others, so no lane depends on its neighbours.
template <lane_number T, std::same_as<T>... Arguments>
[[nodiscard, gnu::always_inline]] inline T patched(const typename T::mask& ordinary, const T& result,
                                                   auto exact, const Arguments&... arguments) {
  if (all(ordinary)) [[likely]] {
    return result;
  }
  return select(ordinary, result, per_lane(exact, arguments...));
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
