// Quantiles of all the draws together.
#pragma once

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/sorted_draws.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The quantile at `p` in [0, 1], interpolated as R and NumPy do by default.
[[nodiscard]] inline double quantile(const draws_ref& draws, double p) {
  detail::require(p >= 0 && p <= 1, "quantile: the probability must be between 0 and 1, got ", p);
  const detail::chains_view view(draws);
  return view.usable() ? detail::sorted_draws().sort(view).quantile(p) : detail::undefined;
}

}  // namespace mixwell::inline MIXWELL_ABI
