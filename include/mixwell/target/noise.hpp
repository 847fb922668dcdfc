// Tells a target whose density is only estimated, on which some kernels would be wrong.
#pragma once

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Each evaluation gives a fresh, unbiased estimate of the density. A kernel is right on it if it evaluates
/// each proposal once, tests it against the kept value, and never edits the state in place.
template <class Target>
concept noisy_target = requires { requires Target::noisy; };

template <class View>
concept noisy_view = noisy_target<typename View::target_type>;

namespace detail {

/// A kernel that needs the exact density calls this when it is bound.
template <class Target>
constexpr void require_exact_density() {
  static_assert(!noisy_target<Target>,
                "this kernel would be wrong on a noisy density: use random_walk, independence or "
                "metropolis_hastings");
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
