// A 64-bit word per lane, for random generators and for taking doubles apart.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// GCC finds AVX-512's rotate instruction in two shifts of its own vector type, but not in two intrinsics. A
/// compiler that ignores the attribute is left with the intrinsics.
template <class Part>
[[nodiscard, gnu::always_inline]] inline Part rotated_left(const Part& x, int count) {
  using builtin [[gnu::vector_size(sizeof(vector_register))]] = std::uint64_t;
  if constexpr (register_width == 8 && sizeof(builtin) == sizeof(Part)) {
    const auto bits = std::bit_cast<builtin>(x);
    return std::bit_cast<Part>((bits << count) | (bits >> (64 - count)));
  } else {
    return (x << count) | (x >> (64 - count));
  }
}

template <class T>
struct words;

template <class Register, std::size_t... I>
struct words<basic_lanes<Register, I...>> {
  using number = basic_lanes<Register, I...>;
  using part =
      std::conditional_t<number::width == 1, std::uint64_t, xsimd::batch<std::uint64_t, architecture>>;

  std::array<part, sizeof...(I)> parts;

  [[gnu::always_inline]] static words filled(std::uint64_t word) { return {{(void(I), part(word))...}}; }
  [[gnu::always_inline]] static words of(const number& x) { return {{std::bit_cast<part>(x.parts[I])...}}; }
  [[nodiscard, gnu::always_inline]] number as_number() const {
    return {std::in_place, std::bit_cast<Register>(parts[I])...};
  }

  [[gnu::always_inline]] friend words operator+(const words& a, const words& b) {
    return {{(a.parts[I] + b.parts[I])...}};
  }
  [[gnu::always_inline]] friend words operator^(const words& a, const words& b) {
    return {{(a.parts[I] ^ b.parts[I])...}};
  }
  [[gnu::always_inline]] friend words operator|(const words& a, const words& b) {
    return {{(a.parts[I] | b.parts[I])...}};
  }
  [[gnu::always_inline]] friend words operator&(const words& a, const words& b) {
    return {{(a.parts[I] & b.parts[I])...}};
  }
  [[gnu::always_inline]] friend words operator<<(const words& a, int count) {
    return {{(a.parts[I] << count)...}};
  }
  [[gnu::always_inline]] friend words operator>>(const words& a, int count) {
    return {{(a.parts[I] >> count)...}};
  }
  [[gnu::always_inline]] friend words rotate_left(const words& a, int count) {
    return {{detail::rotated_left(a.parts[I], count)...}};
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
