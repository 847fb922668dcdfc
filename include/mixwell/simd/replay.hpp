// Ordinary `if` and `while` on lanes: call the function again for the lanes that went another way.
#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Mask>
class branch_scope {
 public:
  explicit branch_scope(Mask& surviving) : outer_(std::exchange(surviving_lanes<Mask>, &surviving)) {}
  branch_scope(const branch_scope&) = delete;
  branch_scope& operator=(const branch_scope&) = delete;
  ~branch_scope() { surviving_lanes<Mask> = outer_; }

 private:
  Mask* outer_;
};

}  // namespace detail

/// Calls `pass(surviving)` until every lane of `live` has had its own way through the branches, and returns
/// the number of calls. `surviving` narrows while `pass` runs: read it last, and keep only those lanes'
/// results. `pass` must start from the same inputs each time, random numbers included.
template <class Register, std::size_t... I, std::invocable<const basic_mask<Register, I...>&> Pass>
[[gnu::always_inline]] inline std::size_t each_pass(basic_mask<Register, I...> live, Pass&& pass) {
  if constexpr (std::same_as<Register, double>) {
    if (!any(live)) return 0;
    pass(live);
    return 1;
  } else {
    std::size_t passes = 0;
    for (; any(live); ++passes) {
      auto surviving = live;
      const detail::branch_scope scope(surviving);
      pass(std::as_const(surviving));
      live &= !surviving;
    }
    return passes;
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
