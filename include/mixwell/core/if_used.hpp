// Keeps a function out of the compilation of programs that never call it.
#pragma once

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// An inline function instantiates all that it calls in every program that includes it, which for a standard
/// container is dozens of functions. Under `template <class = if_used>` that waits for the first call.
struct if_used;

}  // namespace mixwell::inline MIXWELL_ABI::detail
