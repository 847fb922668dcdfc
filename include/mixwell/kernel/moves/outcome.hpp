// The answer of one chain's Metropolis test, in a form that a move can use without a branch.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// It is a `bool` to `if`; `select` picks between numbers without a branch.
struct move_outcome {
  std::int64_t bits;  ///< all ones, or zero

  operator bool() const { return bits != 0; }  // NOLINT(google-explicit-constructor)
};

template <arithmetic Yes, arithmetic No>
[[nodiscard, gnu::always_inline]] inline auto select(std::same_as<move_outcome> auto which, Yes yes, No no) {
  if constexpr (std::integral<decltype(yes + no)>) {
    return no ^ ((yes ^ no) & static_cast<decltype(yes + no)>(which.bits));
  } else {
    return std::array<decltype(yes + no), 2>{no + Yes{}, yes + No{}}[-which.bits];
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
