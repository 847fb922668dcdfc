// The memory of a fiber's stack, above a guard region that turns an overflow into a segmentation fault.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <sys/mman.h>
#include <sys/resource.h>
#include <system_error>

#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// As large as the main thread's stack, so that code which runs in one process also runs on a fiber. Only
/// the pages that are written use memory.
class fiber_stack {
 public:
  fiber_stack() {
    rlimit stack_limit{};
    rlimit address_space_limit{};
    ::getrlimit(RLIMIT_STACK, &stack_limit);
    ::getrlimit(RLIMIT_AS, &address_space_limit);
    // A large frame skips a small guard region, so the guard has the size of the largest stack. RLIMIT_AS
    // counts unused pages too.
    guard_bytes_ = address_space_limit.rlim_cur == RLIM_INFINITY ? max_stack_bytes : min_stack_bytes;
    stack_bytes_ = std::clamp<rlim_t>(stack_limit.rlim_cur, min_stack_bytes, guard_bytes_);
    mapping_ = ::mmap(nullptr, guard_bytes_ + stack_bytes_, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping_ == MAP_FAILED) throw_mapping_error(errno);
    if (::mprotect(data(), stack_bytes_, PROT_READ | PROT_WRITE) != 0) {
      const int error_number = errno;
      ::munmap(mapping_, guard_bytes_ + stack_bytes_);
      throw_mapping_error(error_number);
    }
#ifdef MADV_NOHUGEPAGE
    ::madvise(data(), stack_bytes_, MADV_NOHUGEPAGE);  // a huge page would cost each fiber 2 MB
#endif
  }
  fiber_stack(const fiber_stack&) = delete;
  fiber_stack& operator=(const fiber_stack&) = delete;
  ~fiber_stack() { ::munmap(mapping_, guard_bytes_ + stack_bytes_); }

  [[nodiscard]] void* data() const { return static_cast<std::byte*>(mapping_) + guard_bytes_; }
  [[nodiscard]] std::size_t size() const { return stack_bytes_; }

 private:
  static constexpr std::size_t min_stack_bytes = 8 << 20, max_stack_bytes = 256 << 20;

  [[noreturn]] void throw_mapping_error(int error_number) const {
    throw std::system_error(error_number, std::generic_category(),
                            message("mpi: cannot map a stack of ", stack_bytes_,
                                    " bytes for a pack of chains; lower .chains or ulimit -s"));
  }

  void* mapping_;
  std::size_t guard_bytes_, stack_bytes_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
