// A target that is only its parameters, for a Gibbs sampler whose every block is an exact draw.
#pragma once

#include <utility>

#include <mixwell/target/derived_target.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Parameters and `derived` quantities, as for `density`, but with no density.
template <class... Declarations>
[[nodiscard]] auto unknowns(Declarations... declarations) {
  return density(detail::no_density{}, std::move(declarations)...);
}

}  // namespace mixwell::inline MIXWELL_ABI
