// A truth value per lane, and what it means for an ordinary `if` to look at one.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <mixwell/simd/register.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The lanes for which the running call of a user's function still holds; null outside such a call.
template <class Mask>
inline thread_local Mask* surviving_lanes = nullptr;

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_branch() {
  throw std::logic_error(
      "a comparison of lanes was used as one bool outside a target's function: "
      "use mixwell::select, any or all");
}

}  // namespace detail

/// What comparing lanes gives. `&&` and `||` are left alone, so that they still short-circuit.
template <class Register, std::size_t... I>
class basic_mask {
  static constexpr bool single = std::is_same_v<Register, double>;

 public:
  using part = decltype(std::declval<Register>() < std::declval<Register>());

  std::array<part, sizeof...(I)> parts;

  basic_mask() = default;
  [[gnu::always_inline]] explicit basic_mask(bool everywhere) : parts{(void(I), part(everywhere))...} {}
  [[gnu::always_inline]] basic_mask(std::in_place_t /*tag*/, auto... given) : parts{part(given)...} {}

  [[gnu::always_inline]] friend basic_mask operator&(const basic_mask& a, const basic_mask& b) {
    return {std::in_place, std::bit_and()(a.parts[I], b.parts[I])...};
  }
  [[gnu::always_inline]] friend basic_mask operator|(const basic_mask& a, const basic_mask& b) {
    return {std::in_place, std::bit_or()(a.parts[I], b.parts[I])...};
  }
  [[gnu::always_inline]] friend basic_mask operator^(const basic_mask& a, const basic_mask& b) {
    return (a | b) & !(a & b);
  }
  [[gnu::always_inline]] friend basic_mask operator!(const basic_mask& a) {
    return {std::in_place, !a.parts[I]...};
  }
  [[gnu::always_inline]] basic_mask& operator&=(const basic_mask& other) { return *this = *this & other; }
  [[gnu::always_inline]] basic_mask& operator|=(const basic_mask& other) { return *this = *this | other; }

  /// Picks a side for `if` or `while`. Where the lanes disagree, those on the other side drop out of this
  /// call, and `each_pass` calls again for them. Implicit, because Eigen 5 returns comparisons as bool.
  [[gnu::always_inline]] operator bool() const {  // NOLINT(google-explicit-constructor)
    if constexpr (single) {
      return parts[0];
    } else {
      basic_mask* const surviving = detail::surviving_lanes<basic_mask>;
      if (surviving == nullptr) [[unlikely]] {
        detail::refuse_branch();
      }
      const basic_mask agreeing = *this & *surviving;
      if (!xsimd::any((agreeing.parts[I] | ...))) return false;
      *surviving = agreeing;
      return true;
    }
  }
};

template <class Register, std::size_t... I>
[[nodiscard, gnu::always_inline]] inline bool any(const basic_mask<Register, I...>& mask) {
  if constexpr (std::is_same_v<Register, double>) {
    return mask.parts[0];
  } else {
    return xsimd::any((mask.parts[I] | ...));
  }
}

template <class Register, std::size_t... I>
[[nodiscard, gnu::always_inline]] inline bool all(const basic_mask<Register, I...>& mask) {
  if constexpr (std::is_same_v<Register, double>) {
    return mask.parts[0];
  } else {
    return xsimd::all((mask.parts[I] & ...));
  }
}

[[nodiscard]] constexpr bool any(std::same_as<bool> auto truth) { return truth; }
[[nodiscard]] constexpr bool all(std::same_as<bool> auto truth) { return truth; }

}  // namespace mixwell::inline MIXWELL_ABI
