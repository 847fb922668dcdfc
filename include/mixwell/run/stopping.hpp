// The rule that ends a run with no given length: every quantity has R-hat below 1.01, enough effective
// draws, and any wanted standard error.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <string>

#include <mixwell/core/dynamics.hpp>
#include <mixwell/run/doubts.hpp>
#include <mixwell/run/fit.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A check can cost more than the draws that it judges. So it begins with the quantity that failed last time,
/// ends at the first that fails now, and skips ahead to where that one might pass.
class stopping_rule {
 public:
  stopping_rule() = default;
  /// `bytes_per_draw` is what the diagnostics keep of one draw of all chains.
  stopping_rule(double wanted_ess, std::size_t chains, double bytes_per_draw)
      : wanted_ess_(wanted_ess),
        room_(bytes_per_draw > 0 ? std::max(100.0, most_bytes / bytes_per_draw) : 0x1p53),
        cap_(cap_for(false)),
        next_(std::min(cap_, on_grid(wanted_ess / static_cast<double>(chains)))) {}

  [[nodiscard]] bool aims_at(double ess) const { return ess == wanted_ess_; }
  /// Draws per chain at the next check.
  [[nodiscard]] std::int64_t next() const { return next_; }
  /// Also where the wanted standard error is so far beyond the cap that going on would be a waste.
  [[nodiscard]] bool at_cap(std::int64_t draws) const {
    return draws >= cap_ || needed_ > 2 * static_cast<double>(cap_);
  }

  /// Whether `fit` meets the rule. If not, moves `next` on.
  bool met_by(const auto& fit) {
    const run_record& record = fit.record();
    const auto draws = static_cast<double>(record.draws);
    const std::size_t first = fit_access::contents(fit).first_judged(record);
    const std::size_t rows = record.rows->size() - first;
    double growth = 2;
    bool met = false;
    needed_ = 0;
    for (std::size_t checked = 0; checked < rows; ++checked, suspect_ = (suspect_ + 1) % rows) {
      const std::size_t index = first + (suspect_ % rows);
      const statistics row = fit.row(index);
      if (row.constant) continue;
      // Further draws cannot mend one that is NaN or infinite, and the fit warns of it.
      met = row.reason == not_finite;
      if (met) continue;
      const bool converged = row.rhat < rhat_limit && judged_ess(row) >= wanted_ess_ &&
                             (row.discrete || row.stuck_chains.empty());
      met = converged && record.precise_enough(index, row.mcse_mean);
      // A tail that only looks heavy, as a lognormal one does, looks lighter in a longer run.
      if (met && row.heavy_tailed && judged_ess(row) < heavy_tail_ess && !record.timed_out &&
          2 * draws <= static_cast<double>(cap_)) {
        met = false;
        break;
      }
      if (met) continue;
      const double excess = record.tolerances.empty() ? 0 : square(row.mcse_mean / record.tolerances[index]);
      if (converged) needed_ = excess * draws;
      // Both ESS and 1 / (R-hat - 1) grow in proportion to the run, but R-hat is the noisier guide.
      const double shortfall =
          std::max({wanted_ess_ / judged_ess(row), 0.7 * (row.rhat - 1) / (rhat_limit - 1), excess});
      if (!std::isnan(shortfall)) growth = std::clamp(shortfall, 1.05, 8.0);
      break;
    }
    if (met && record.found.dynamics && record.found.dynamics->leapfrog_steps > 0) {
      // Nearly independent draws reach the ESS so soon that no chain need have found a wide tail of small
      // weight.
      const double gradients = record.found.dynamics->gradients_per_transition() * draws *
                               static_cast<double>(record.thin * record.shape.chains);
      growth = std::max(1.05, 24 * std::min(wanted_ess_, 1000.0) / gradients);
      met = growth == 1.05 || record.timed_out || draws >= static_cast<double>(cap_);
    }
    cap_ = cap_for(needed_ > 0);
    // On an improper density every trajectory may take a thousand gradients, so those are capped too.
    if (record.found.dynamics && needed_ == 0 && record.found.dynamics->leapfrog_steps > 0)
      cap_ = std::min(cap_, static_cast<std::int64_t>(std::max(1e7, 1e3 * wanted_ess_) /
                                                      record.found.dynamics->gradients_per_transition()));
    if (!met) next_ = std::min(cap_, on_grid(growth * draws));
    return met;
  }

  [[nodiscard, gnu::cold]] std::string unmet_warning(const run_record& record) const {
    const std::string goal = needed_ > 0 ? message("the wanted .mcse, which takes about ",
                                                   std::setprecision(2), needed_, " draws per chain")
                                         : message("R-hat below 1.01 and an ESS of ", wanted_ess_);
    if (record.timed_out) return message(record.cutter(), " came before every quantity had ", goal, ".");
    return message("The run", record.draws < cap_ ? " would reach" : " reached", " its cap of ", cap_,
                   " draws per chain before every quantity had ", goal,
                   ". If the chains are only slow, set .thin or .draws to go further.");
  }

 private:
  static constexpr double most_bytes = 1 << 30;
  /// At this ESS, Hill's estimate for a lognormal with a log sd of 1.2 has fallen below 0.5.
  static constexpr double heavy_tail_ess = 16'000;

  /// Chains that have converged are sure to reach a standard error in the end, so they may go on for longer.
  [[nodiscard]] std::int64_t cap_for(bool converged) const {
    return static_cast<std::int64_t>(std::min(room_, std::max(converged ? 0x1p32 : 1e6, 100 * wanted_ess_)));
  }

  /// Checks fall on 128, 160, 192, 224, 256, 320, ...
  static std::int64_t on_grid(double draws) {
    draws = std::clamp(draws, 128.0, 0x1p53);
    const double spacing = std::exp2(std::floor(std::log2(draws)) - 2);
    return static_cast<std::int64_t>(std::ceil(draws / spacing) * spacing);
  }

  double wanted_ess_ = 0, room_ = 0;
  double needed_ = 0;  // draws per chain for the wanted standard error, if that is all the suspect lacks
  std::int64_t cap_ = 0, next_ = 0;
  std::size_t suspect_ = 0;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
