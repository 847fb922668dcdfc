// The scratch space in which one pack of chains evaluates a formula.
#pragma once

#include <mixwell/core/buffer.hpp>
#include <mixwell/target/formula/builder.hpp>
#include <mixwell/target/formula/node.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <lane_number T>
class workspace {
 public:
  [[gnu::noinline]] explicit workspace(const resources& needs)
      : scratch_(needs.scratch),
        registers_(T::width == 1 ? needs.registers * register_width : 0),
        callers_(needs.callers) {}

  [[nodiscard, gnu::always_inline]] frame<T> frame_for(const T* values, const typename T::mask& wanted,
                                                       density_log& log, T* gradient = nullptr) {
    return {values, gradient, scratch_.data(), registers_.data(), &wanted, callers_.data(), &log};
  }

 private:
  heap_array<T> scratch_, registers_;
  heap_array<on_demand> callers_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
