// A hash by which ranks notice that their copies of a run differ.
#pragma once

#include <bit>
#include <cstdint>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct digest {
  std::uint64_t value = 0;

  void add(std::uint64_t word) { value = std::rotl((value ^ word) * 0x9e3779b97f4a7c15U, 31) + 1; }
  void add_bits(double number) { add(std::bit_cast<std::uint64_t>(number)); }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
