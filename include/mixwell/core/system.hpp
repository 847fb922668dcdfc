// The few things asked of the operating system that standard C++ has no word for.
#pragma once

#include <cstddef>
#include <memory>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/mman.h>
#endif

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

#ifdef _SC_PHYS_PAGES  // MinGW has the header without it

/// In bytes. An allocation beyond this may succeed, and the process be killed when it comes to use it.
[[nodiscard]] inline double physical_memory() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

[[nodiscard]] inline bool standard_error_is_terminal() { return isatty(STDERR_FILENO) != 0; }

#else

// Windows refuses an allocation that it cannot back.
[[nodiscard]] inline double physical_memory() { return 0x1p47; }
[[nodiscard]] inline bool standard_error_is_terminal() { return false; }

#endif

/// A hint for memory that is about to be filled. A fault for each small page takes longer than cheap draws
/// do.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page = 1 << 21;
  if (std::align(page, page, memory, bytes) != nullptr)
    madvise(memory, bytes - (bytes % page), MADV_HUGEPAGE);
#endif
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
