// The inline namespace that holds the whole library, named after the instruction set being compiled for.
#pragma once

// Every header includes this one, so the message comes before the hundreds that would follow.
#ifndef __cpp_explicit_this_parameter
#error "mixwell needs C++23: compile with -std=c++23 or later"
#endif

// Layouts and inline functions depend on the register width, and a linker keeps one definition of each name.
// Distinct names let units with different -march flags share a program.
#if defined(__AVX512F__)
#define MIXWELL_ABI avx512
#elif defined(__AVX2__)
#define MIXWELL_ABI avx2
#elif defined(__AVX__)
#define MIXWELL_ABI avx
#elif defined(__SSE4_1__)
#define MIXWELL_ABI sse4
#elif defined(__SSE2__) || defined(_M_X64)
#define MIXWELL_ABI sse2
#elif defined(__ARM_NEON) || defined(_M_ARM64)
#define MIXWELL_ABI neon
#else
#define MIXWELL_ABI other
#endif

namespace mixwell {

// The tag also renames a user's function that returns one of our types, so that calling it from a unit with
// other flags fails to link. MSVC puts return types in names anyway.
#ifdef __GNUC__
inline namespace [[gnu::abi_tag]] MIXWELL_ABI {}
#else
inline namespace MIXWELL_ABI {}
#endif

}  // namespace mixwell
