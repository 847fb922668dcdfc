// Turns a run's numbers into warnings and notes that say what to try.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/core/listing.hpp>
#include <mixwell/diagnostics/estimate.hpp>
#include <mixwell/run/record.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// A discrete quantity may rest by chance; one that is not, or all of them at once, cannot.
[[nodiscard, gnu::cold]] inline std::vector<std::size_t> stuck_chains(const run_record& record,
                                                                      std::span<const statistics> rows) {
  std::vector<std::size_t> rests(record.shape.chains);
  std::size_t varying = 0;
  for (const statistics& row : rows) varying += row.constant ? 0 : 1;
  for (const statistics& row : rows) {
    for (const int chain : row.stuck_chains) rests[chain] += row.discrete ? 1 : varying;
  }
  std::vector<std::size_t> stuck;
  for (std::size_t chain = 0; chain < rests.size(); ++chain) {
    if (record.acceptance[chain] == 0 || (rests[chain] > 0 && rests[chain] >= varying))
      stuck.push_back(chain);
  }
  return stuck;
}

[[nodiscard]] inline bool is_sampled_row(const run_record& record, std::size_t row) {
  return row < record.parameter_count && !std::ranges::binary_search(record.structural_rows, row);
}

[[gnu::cold]] inline void doubt_convergence(run_record& record, std::span<const statistics> rows,
                                            std::size_t first) {
  listing frozen, constant, unknown, apart, scarce, rough;  // NOLINT(readability-isolate-declaration)
  std::string_view reason;
  double worst_rhat = 0;
  double worst_ess = infinity;
  for (std::size_t i = first; i < rows.size(); ++i) {
    const statistics& row = rows[i];
    const std::string label = record.rows->label(i);
    if (row.constant) {
      (is_sampled_row(record, i) ? frozen : constant).add(label);
      continue;
    }
    if (std::isnan(row.rhat) || std::isnan(judged_ess(row))) {
      unknown.add(label);
      reason = row.reason;
    }
    if (row.rhat >= rhat_limit) apart.add(label);
    if (judged_ess(row) < record.least_ess) scarce.add(label);
    if (!record.precise_enough(i, row.mcse_mean)) rough.add(label);
    worst_rhat = std::max(worst_rhat, row.rhat);
    worst_ess = std::min(worst_ess, judged_ess(row));
  }
  findings& found = record.found;
  if (frozen.count() + constant.count() == rows.size() - first) {
    found.warn(
        "No quantity changed in any chain. Check that the kernel can move, and that the density is finite at "
        "more than one point.");
  } else {
    if (frozen.count() > 0) {
      found.warn("No chain ever moved ", frozen.text(),
                 ", so the draws say nothing of other values. The chains may be stuck: try other starts with "
                 ".init. If the data leave only one value, fix it in the model.");
    }
    if (constant.count() > 0)
      found.note("Constant in every chain, and so not judged: ", constant.text(), ".");
  }
  if (unknown.count() > 0) {
    found.warn("Convergence could not be judged for ", unknown.text(), ": ", reason,
               ". Take more draws, or check how they are computed.");
  }
  if (apart.count() > 0) {
    found.warn("The chains disagree on ", apart.text(), ": R-hat is up to ", std::setprecision(4), worst_rhat,
               ", and should be below 1.01. Run longer; if it stays high, look for separate "
               "modes or an improper density.");
  }
  if (scarce.count() > 0) {
    found.warn("Too few effective draws of ", scarce.text(), ": as few as ", std::floor(worst_ess),
               ", where ", record.least_ess,
               " are wanted. Take more draws, or leave .draws out to run until there are enough.");
  }
  if (rough.count() > 0)
    found.warn("The standard error is above the wanted .mcse for ", rough.text(), ". Take more draws.");
}

[[gnu::cold]] inline void doubt_density(run_record& record) {
  findings& found = record.found;
  if (record.log.faults > 0) {
    found.warn("The log density was NaN or +inf for ", record.log.faults,
               " proposals, which were rejected: it was ", record.log.first_fault,
               ". If the density is zero there, return -inf or declare bounds; if not, the "
               "draws miss that region.");
  } else if (record.warmup_log.faults > 0) {
    found.note("In warm-up only, the log density was NaN or +inf for ", record.warmup_log.faults,
               " proposals: it was ", record.warmup_log.first_fault, ".");
  }
  if (record.passes_per_call() > 1.5) {
    found.note("Branches made each call of the density take ", std::setprecision(2), record.passes_per_call(),
               " passes. mixwell::select, max, min and abs take one.");
  }
  if (record.vector_width == 2 && wider_registers_exist) {
    found.note(
        "This build uses SSE2 only. For several times the speed, link mixwell::native or compile with "
        "-march=native.");
  }
}

[[gnu::cold]] inline void doubt_means(run_record& record, std::span<const statistics> rows) {
  listing heavy;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].heavy_tailed) heavy.add(record.rows->label(i));
  }
  if (heavy.count() == 0) return;
  record.found.warn(
      "The tails of ", heavy.text(),
      " are so heavy that the mean and sd may not exist, and the error of the mean is not to be "
      "trusted. Use the quantiles, or the logarithm.");
}

/// Each divergence may have cost a visit, worth one effective draw, to a region that the chains miss. They
/// matter once that could move a 5% quantile by half its Monte Carlo error.
[[gnu::cold]] inline void doubt_divergences(findings& found, std::span<const statistics> rows) {
  if (found.divergences == 0) return;
  double ess = infinity;
  for (const statistics& row : rows) ess = std::min(ess, judged_ess(row));
  const std::string count =
      message(found.divergences, found.divergences == 1 ? " transition" : " transitions");
  if (ess < infinity && static_cast<double>(found.divergences) <= 0.1 * std::sqrt(ess)) {
    found.note(count, " diverged: too few to matter beside the Monte Carlo error.");
  } else {
    found.warn(count,
               " diverged, so the draws may miss a region of high curvature. Reparameterise the "
               "model, as by non-centring a hierarchy, or use nuts with a higher target_acceptance.");
  }
}

[[gnu::cold]] inline void add_doubts(run_record& record, std::span<const statistics> rows,
                                     std::size_t first_judged) {
  if (record.timed_out && record.warming_up) {
    record.found.warn(record.cutter(), " ended the run in warm-up. Allow more time, or set .warmup.");
  } else if (record.timed_out) {
    record.found.note(record.cutter(), " ended the run.");
  }
  listing stuck;
  for (const std::size_t chain : stuck_chains(record, rows)) stuck.add(message(chain + 1));
  if (stuck.count() > 0) {
    record.found.warn(stuck.count() == 1 ? "Chain " : "Chains ", stuck.text(),
                      stuck.count() == 1 ? " is" : " are",
                      " stuck at one value. Try smaller steps, a self-tuning kernel, or another start.");
  }
  if (first_judged < rows.size()) {
    doubt_convergence(record, rows, first_judged);
    if (first_judged > 0) record.found.note("Only the expectations were judged. For the rest, add ess{}.");
  } else {
    record.found.warn(
        "Convergence was not checked, because no diagnostic of this sampler can judge it. Add ess{} or "
        "trace{}.");
  }
  doubt_means(record, rows);
  doubt_divergences(record.found, rows);
  doubt_density(record);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
