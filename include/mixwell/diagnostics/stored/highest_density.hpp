// The shortest interval that holds a given share of the draws.
#pragma once

#include <cmath>
#include <cstddef>
#include <string_view>

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/sorted_draws.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct credible_interval {
  double low = detail::undefined;
  double high = detail::undefined;
  std::string_view reason;  ///< empty unless the ends are NaN
};

/// The shortest closed interval with at least `mass` of all the draws; the lowest, if several are as short.
/// It is the highest-density region if the target has one mode.
[[nodiscard]] inline credible_interval highest_density_interval(const draws_ref& draws, double mass) {
  detail::require(mass > 0 && mass < 1,
                  "highest_density_interval: the mass must be strictly between 0 and 1, got ", mass);
  const detail::chains_view view(draws);
  if (!view.usable()) {
    return {.reason = view.why_unusable()};
  }
  // 0.55 * 100 rounds to just above 55.
  const auto wanted =
      static_cast<std::size_t>(std::ceil(mass * static_cast<double>(view.size()) * (1 - 1e-15)));
  if (wanted < 2 || wanted >= view.size()) {
    return {.reason = "too few draws: the interval must hold two and leave one out"};
  }
  detail::sorted_draws sorted;
  const auto runs = sorted.sort(view).runs();
  credible_interval best;
  std::size_t first = 0;
  std::size_t held = 0;
  for (const detail::run_of_draws& last : runs) {
    held += sorted.get_length(last);
    while (held >= wanted + sorted.get_length(runs[first])) {
      held -= sorted.get_length(runs[first++]);
    }
    if (held >= wanted && !(last.get_value() - runs[first].get_value() >= best.high - best.low)) {
      best.low = runs[first].get_value();
      best.high = last.get_value();
    }
  }
  return best;
}

}  // namespace mixwell::inline MIXWELL_ABI
