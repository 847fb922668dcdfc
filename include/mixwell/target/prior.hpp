// Whether a target has a prior that a path of temperatures can start from, as the evidence needs.
#pragma once

#include <string_view>

#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Target>
concept undeclared_prior = continuous_target<Target> && !Target::has_prior;

/// Why it has none, or else nothing. A lambda's prior, and a custom state at infinite temperature, are
/// trusted.
template <class Target>
[[nodiscard]] std::string_view lack_of_prior([[maybe_unused]] const Target& target) {
  if constexpr (undeclared_prior<Target>) {
    return "this target declares no prior: use density(log_prior, log_likelihood, ...) or model(...)";
  } else if constexpr (requires { target.has_proper_prior(); }) {
    if (target.has_proper_prior()) return "";
    return "this model's prior is flat, or not known to be proper: let every parameter follow a distribution";
  } else {
    return "";
  }
}

/// A self-tuning kernel lengthens its steps without end on an improper density, and soon goes this far.
inline constexpr double runaway_distance = 1e30;

}  // namespace mixwell::inline MIXWELL_ABI::detail
