// A register of floats, for the few jobs that need no more precision and gain from twice the lanes.
#pragma once

#include <cstdint>

#include <mixwell/simd/register.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

// `sqrt`, `fma` and `to_float` of these are found by their arguments.
using singles = xsimd::batch<float, architecture>;
using single_words = xsimd::batch<std::uint32_t, architecture>;
using single_integers = xsimd::batch<std::int32_t, architecture>;

}  // namespace mixwell::inline MIXWELL_ABI::detail
