// Counts this thread's calls of operator new, so that claims about cost can be tested.
#pragma once

#include <cstddef>

namespace mixwell::test {

struct allocations {
  std::size_t count, bytes;
};

[[nodiscard]] allocations allocations_so_far();

[[nodiscard]] allocations allocations_in(auto work) {
  const allocations before = allocations_so_far();
  work();
  const allocations after = allocations_so_far();
  return {after.count - before.count, after.bytes - before.bytes};
}

}  // namespace mixwell::test
