// The lane number: one double per chain, computed on all at once.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <utility>

#include <mixwell/simd/mask.hpp>

namespace mixwell::inline MIXWELL_ABI {

template <class T>
concept arithmetic = std::is_arithmetic_v<T>;

/// Registers `I...` side by side. Each operation goes over all of them before the next begins, so their
/// latencies overlap. Spell it `lanes<Width>`.
template <class Register, std::size_t... I>
class basic_lanes {
  static constexpr std::size_t stride = detail::doubles_in<Register>;

 public:
  using mask = basic_mask<Register, I...>;
  static constexpr std::size_t width = stride * sizeof...(I);

  std::array<Register, sizeof...(I)> parts;

  basic_lanes() = default;
  [[gnu::always_inline]] basic_lanes(std::in_place_t /*tag*/, auto... given) : parts{given...} {}
  // Implicit, so that lanes mix with constants and with `x > 0` as a double does.
  [[gnu::always_inline]] basic_lanes(arithmetic auto everywhere)  // NOLINT(google-explicit-constructor)
      : parts{(void(I), Register(static_cast<double>(everywhere)))...} {}
  [[gnu::always_inline]] basic_lanes(const mask& truth)  // NOLINT(google-explicit-constructor)
      : basic_lanes(blend(truth, 1, 0)) {}

  /// From `width` doubles, at any alignment.
  [[nodiscard, gnu::always_inline]] static basic_lanes load(const double* from) {
    if constexpr (width == 1) {
      return *from;
    } else {
      return {std::in_place, Register::load_unaligned(from + (I * stride))...};
    }
  }
  [[gnu::always_inline]] void store(double* to) const {
    if constexpr (width == 1) {
      *to = parts[0];
    } else {
      (parts[I].store_unaligned(to + (I * stride)), ...);
    }
  }

  /// 0, 1, 2, ...
  [[nodiscard]] static basic_lanes indices() {
    std::array<double, width> values{};
    std::iota(values.begin(), values.end(), 0.0);
    return load(values.data());
  }

  [[nodiscard, gnu::always_inline]] double lane(std::size_t index) const {
    double value = 0;
    std::memcpy(&value, reinterpret_cast<const std::byte*>(&parts) + (index * sizeof value), sizeof value);
    return value;
  }
  [[gnu::always_inline]] void set_lane(std::size_t index, double value) {
    std::memcpy(reinterpret_cast<std::byte*>(&parts) + (index * sizeof value), &value, sizeof value);
  }

  [[nodiscard, gnu::always_inline]] static basic_lanes blend(const mask& which, const basic_lanes& yes,
                                                             const basic_lanes& no) {
    if constexpr (width == 1) {
      return which.parts[0] ? yes.parts[0] : no.parts[0];
    } else {
      return {std::in_place, xsimd::select(which.parts[I], yes.parts[I], no.parts[I])...};
    }
  }

  /// `f(register, others' register...)` for each register.
  template <class F, std::same_as<basic_lanes>... Others>
  [[nodiscard, gnu::always_inline]] basic_lanes map(F f, const Others&... others) const {
    return {std::in_place, map_part<I>(f, others...)...};
  }

  [[gnu::always_inline]] friend basic_lanes operator+(const basic_lanes& a, const basic_lanes& b) {
    return {std::in_place, (a.parts[I] + b.parts[I])...};
  }
  [[gnu::always_inline]] friend basic_lanes operator-(const basic_lanes& a, const basic_lanes& b) {
    return {std::in_place, (a.parts[I] - b.parts[I])...};
  }
  [[gnu::always_inline]] friend basic_lanes operator*(const basic_lanes& a, const basic_lanes& b) {
    return {std::in_place, (a.parts[I] * b.parts[I])...};
  }
  [[gnu::always_inline]] friend basic_lanes operator/(const basic_lanes& a, const basic_lanes& b) {
    return {std::in_place, (a.parts[I] / b.parts[I])...};
  }
  [[gnu::always_inline]] friend basic_lanes operator+(const basic_lanes& a) { return a; }
  // xsimd 8.1 negates by subtracting from zero, which loses the sign of zero.
  [[gnu::always_inline]] friend basic_lanes operator-(const basic_lanes& a) { return a * -1; }

  [[gnu::always_inline]] basic_lanes& operator+=(const basic_lanes& b) { return *this = *this + b; }
  [[gnu::always_inline]] basic_lanes& operator-=(const basic_lanes& b) { return *this = *this - b; }
  [[gnu::always_inline]] basic_lanes& operator*=(const basic_lanes& b) { return *this = *this * b; }
  [[gnu::always_inline]] basic_lanes& operator/=(const basic_lanes& b) { return *this = *this / b; }

  [[gnu::always_inline]] friend mask operator<(const basic_lanes& a, const basic_lanes& b) {
    return {std::in_place, (a.parts[I] < b.parts[I])...};
  }
  [[gnu::always_inline]] friend mask operator<=(const basic_lanes& a, const basic_lanes& b) {
    return {std::in_place, (a.parts[I] <= b.parts[I])...};
  }
  [[gnu::always_inline]] friend mask operator==(const basic_lanes& a, const basic_lanes& b) {
    return {std::in_place, (a.parts[I] == b.parts[I])...};
  }
  [[gnu::always_inline]] friend mask operator>(const basic_lanes& a, const basic_lanes& b) { return b < a; }
  [[gnu::always_inline]] friend mask operator>=(const basic_lanes& a, const basic_lanes& b) { return b <= a; }
  // xsimd 8.1's own != is false for NaN.
  [[gnu::always_inline]] friend mask operator!=(const basic_lanes& a, const basic_lanes& b) {
    return !(a == b);
  }

 private:
  template <std::size_t Index>
  [[nodiscard, gnu::always_inline]] Register map_part(auto f, const auto&... others) const {
    return f(parts[Index], others.parts[Index]...);
  }
};

namespace detail {

template <class Register, std::size_t... I>
basic_lanes<Register, I...> lanes_of(std::index_sequence<I...>);

template <class T>
inline constexpr bool is_lanes = false;
template <class Register, std::size_t... I>
inline constexpr bool is_lanes<basic_lanes<Register, I...>> = true;

}  // namespace detail

/// A number with `Width` lanes. One lane is still a class, so that an unqualified `abs(x)` finds ours.
template <std::size_t Width>
  requires(Width == 1 || Width % register_width == 0)
using lanes = decltype(detail::lanes_of<std::conditional_t<Width == 1, double, detail::vector_register>>(
    std::make_index_sequence<std::max<std::size_t>(1, Width / register_width)>{}));

template <class T>
concept lane_number = detail::is_lanes<T>;

/// `yes` in the lanes of `which`, `no` in the others. Both are worked out; a NaN in the unused one is
/// dropped.
template <class Register, std::size_t... I>
[[nodiscard, gnu::always_inline]] inline basic_lanes<Register, I...> select(
    const basic_mask<Register, I...>& which, const std::type_identity_t<basic_lanes<Register, I...>>& yes,
    const std::type_identity_t<basic_lanes<Register, I...>>& no) {
  return basic_lanes<Register, I...>::blend(which, yes, no);
}

template <class Register, std::size_t... I, arithmetic Constant>
[[nodiscard, gnu::always_inline]] inline basic_lanes<Register, I...> select(
    const basic_mask<Register, I...>& which, const Constant& yes, const Constant& no) {
  return basic_lanes<Register, I...>::blend(which, yes, no);
}

template <class Yes, class No>
[[nodiscard]] constexpr std::common_type_t<Yes, No> select(std::same_as<bool> auto which, const Yes& yes,
                                                           const No& no) {
  using result = std::common_type_t<Yes, No>;
  return which ? static_cast<result>(yes) : static_cast<result>(no);
}

template <class Register, std::size_t... I>
[[nodiscard]] bool is_set(const basic_mask<Register, I...>& mask, std::size_t lane) {
  return select(mask, 1, 0).lane(lane) != 0;
}

}  // namespace mixwell::inline MIXWELL_ABI
