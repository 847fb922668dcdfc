// The multiplication of the chain rule, for forward mode, duals, the tape and formulas.
//
// A product of derivatives is 0 if either factor is 0, even if the other is infinite or NaN (the "strong
// zero"). An operand that the result does not depend on, such as one multiplied by a data value of 0, the
// argument of a saturated function or an unselected branch, then contributes nothing to the gradient. The
// rule differs from IEEE 754 multiplication only where that gives NaN, so a hot loop may use `*` and repeat
// its work with `strict_product` if the result is NaN.
#pragma once

#include <mixwell/simd/basic_math.hpp>
#include <mixwell/simd/logic.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <plain_number Slope, plain_number Derivative>
[[nodiscard, gnu::always_inline]] inline common_number<Slope, Derivative> strict_product(
    const Slope& slope, const Derivative& derivative) {
  if constexpr (arithmetic<Slope> && lane_number<Derivative>) {
    // This test is free for a literal slope. `derivative` needs none: an infinite constant slope makes the
    // value infinite, and only an operation with a slope of 0 makes that finite again.
    return slope == 0 ? Derivative(0) : slope * derivative;
  } else {
    return select(either(slope == 0, derivative == 0), 0.0, slope * derivative);
  }
}

/// Whether any lane is NaN: the test after a product with `*`.
[[nodiscard, gnu::always_inline]] inline bool has_nan(const plain_number auto& x) {
  return !all(x == x);  // NOLINT(misc-redundant-expression)
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
