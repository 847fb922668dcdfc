// The vector register that this build computes in, and the widths of the packs made from it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

// GCC 12 takes its own AVX-512 intrinsics for uses of uninitialised values (GCC bug 105593).
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <xsimd/xsimd.hpp>
#pragma GCC diagnostic pop
#else
#include <xsimd/xsimd.hpp>
#endif

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

// Doubles need nothing past AVX512DQ, and the AVX512BW code of xsimd 8.1 does not compile at -O0.
using architecture = std::conditional_t<std::is_base_of_v<xsimd::avx512dq, xsimd::default_arch>,
                                        xsimd::avx512dq, xsimd::default_arch>;
using vector_register = xsimd::batch<double, architecture>;

/// Whether a compiler flag could widen registers of two doubles: on x86, but not on ARM.
inline constexpr bool wider_registers_exist = std::is_base_of_v<xsimd::sse2, architecture>;

template <class Register>
inline constexpr std::size_t doubles_in =
    sizeof(Register) / sizeof(double);  // NOLINT(bugprone-sizeof-expression)

}  // namespace detail

/// Doubles per vector instruction in this build: 2 for SSE2 and NEON, 4 for AVX2, 8 for AVX-512.
inline constexpr std::size_t register_width = detail::doubles_in<detail::vector_register>;

/// Lanes in an ordinary pack: the default number of chains, on every machine.
inline constexpr std::size_t narrow_width = 8;

/// Lanes in a pack of four interleaved registers, which hides the latency of `exp` and `log`.
inline constexpr std::size_t wide_width = std::max(narrow_width, 4 * register_width);

}  // namespace mixwell::inline MIXWELL_ABI
