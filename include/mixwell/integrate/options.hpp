// The options of the direct methods.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <mixwell/diagnostics/histogram_bins.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// How `importance_sample` turns the weights w = target / proposal into the mean of f.
enum class weighting : std::uint8_t {
  smoothed,         ///< as `self_normalized`, with the largest weights replaced by quantiles of a Pareto fit
  self_normalized,  ///< Σ w f / Σ w
  plain,            ///< Σ w f / n: unbiased, but only if the target's density integrates to 1
};

struct labelled_histogram {
  std::string label;
  histogram_bins bins;
};

// NOLINTBEGIN(readability-redundant-member-init): GCC warns of a member left out unless it has an
// initializer.
struct direct_options {
  std::int64_t draws = 100'000;              ///< in all; for rejection sampling, those accepted
  std::optional<std::uint64_t> seed = {};    ///< fresh, and reported in the result
  std::optional<std::int64_t> threads = {};  ///< all cores for `auto` functions, otherwise 1
  bool keep = false;                         ///< whether the result holds the draws
  std::vector<labelled_histogram> histograms = {};
  weighting weights = weighting::smoothed;
};
// NOLINTEND(readability-redundant-member-init)

}  // namespace mixwell::inline MIXWELL_ABI
