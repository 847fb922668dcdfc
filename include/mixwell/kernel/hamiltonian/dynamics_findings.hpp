// Turns a gradient kernel's report into a line of the summary, and into warnings.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <iomanip>
#include <memory>
#include <string>
#include <utility>

#include <mixwell/core/dynamics.hpp>
#include <mixwell/core/error.hpp>
#include <mixwell/core/findings.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `hmc with a dense metric: step size 1.2, 1.5 gradients a transition`
[[nodiscard]] std::string describe_dynamics(const std::same_as<dynamics_report> auto& report) {
  const metric_factor& metric = report.tuning.metric;
  std::string form = metric.form() == metric_form::dense ? "dense" : "diagonal";
  if (metric.form() == metric_form::low_rank) form = message("rank-", metric.rank());
  if (report.transitions == 0) return message(report.kernel, " took no transition after warm-up");
  return message(report.kernel, " with a ", form, " metric: step size ", std::setprecision(3),
                 report.tuning.step_size, ", ", report.gradients_per_transition(), " gradients a transition");
}

template <std::same_as<dynamics_report> Report>
[[gnu::cold]] void add_dynamics(Report report, findings& found) {
  const auto transitions = static_cast<double>(report.transitions);
  found.method += message("\n", describe_dynamics(report));
  found.divergences += report.divergences;
  if (report.at_max_depth > 0) {
    const bool often = static_cast<double>(report.at_max_depth) > 0.05 * transitions;
    (often ? found.warnings : found.notes)
        .push_back(
            message(report.at_max_depth, " of ", report.transitions,
                    " trajectories were cut off at the maximum tree depth. Raise max_depth, or look for a "
                    "direction in which the density is nearly flat."));
  }
  double least = 1;
  for (const double each : report.ebfmi) least = std::min(least, each);
  if (least < 0.2 && transitions >= 100 * static_cast<double>(report.ebfmi.size())) {
    found.warn("E-BFMI is as low as ", std::setprecision(2), least,
               ", and should be above 0.2: the chains move slowly between energy levels, and "
               "may miss the tails. Reparameterise the model.");
  }
  if (static_cast<double>(report.at_walls) > 0.1 * transitions) {
    found.note(std::round(100 * static_cast<double>(report.at_walls) / transitions),
               "% of trajectories met a wall or a jump in the density. The draws are right, but "
               "declared bounds would be faster.");
  }
  if (!found.dynamics) found.dynamics = std::make_shared<const Report>(std::move(report));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
