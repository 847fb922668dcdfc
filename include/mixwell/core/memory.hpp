// Refuses, before anything is allocated, what could never fit.
#pragma once

#include <mixwell/core/error.hpp>
#include <mixwell/core/resource_limits.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline void require_memory(double bytes, const char* what, const char* advice) {
  constexpr double surely_there = 1 << 26;
  if (bytes < surely_there) return;
  const double memory = get_memory_limit();
  require(bytes < memory, what, " need ", bytes / 1e9, " GB, but the memory available to this process is ",
          memory / 1e9, " GB: ", advice);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
