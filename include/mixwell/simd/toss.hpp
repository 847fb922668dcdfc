// A comparison whose outcome cannot be predicted, such as the Metropolis test.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <type_traits>

#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

using smallest_register =
    xsimd::batch<double, std::conditional_t<(register_width > 2), xsimd::sse4_1, architecture>>;

/// One lane's mask, held in a vector register too. Selecting on a `bool` compiles to a branch, and a wrong
/// guess costs more than a cheap step does.
struct single_toss : lanes<1>::mask {
  smallest_register::batch_bool_type in_register;
};

}  // namespace detail

/// `a > b`, as a mask on which `select` never branches.
template <plain_number T>
[[nodiscard, gnu::always_inline]] inline auto toss(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, lanes<1>>) {
    return detail::single_toss{a > b,
                               detail::smallest_register(a.parts[0]) > detail::smallest_register(b.parts[0])};
  } else {
    return a > b;
  }
}

[[nodiscard, gnu::always_inline]] inline lanes<1> select(const std::same_as<detail::single_toss> auto& which,
                                                         const lanes<1>& yes, const lanes<1>& no) {
  using pair = detail::smallest_register;
  const auto ones = std::bit_cast<pair>(which.in_register);
  const pair chosen = (ones & pair(yes.parts[0])) | (~ones & pair(no.parts[0]));
  return std::bit_cast<std::array<double, 2>>(chosen)[0];
}

}  // namespace mixwell::inline MIXWELL_ABI
