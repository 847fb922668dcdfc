// Every column of a summary row at once, from one sort.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

#include <mixwell/diagnostics/stored/centred_chains.hpp>
#include <mixwell/diagnostics/stored/draws.hpp>
#include <mixwell/diagnostics/stored/ess.hpp>
#include <mixwell/diagnostics/stored/rhat.hpp>
#include <mixwell/diagnostics/stored/sorted_draws.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The summary of one quantity. A number that is undefined is NaN, and `reason` says why.
struct statistics {
  double mean = detail::undefined;
  double sd = detail::undefined;
  double mcse_mean = detail::undefined;
  double q05 = detail::undefined;
  double q50 = detail::undefined;
  double q95 = detail::undefined;
  double ess_bulk = detail::undefined;
  double ess_tail = detail::undefined;
  double rhat = detail::undefined;
  bool constant = false;  ///< two or more draws, all with one value
  bool discrete = false;  ///< varies, but in whole numbers or with an atom at the top: judge by `ess_bulk`
  std::vector<int>
      stuck_chains;              ///< chains, from zero, that never move although the quantity is not constant
  std::string_view reason;       ///< empty unless a number is NaN; refers to static text
  bool tail_unmeasured = false;  ///< streamed, with no `ess_tail` or only a lower bound: judge by `ess_bulk`
  bool heavy_tailed = false;     ///< a few far draws rule `mean`, `sd` and `mcse_mean`, which may not exist
};

/// Summarises one quantity after another, reusing its memory and tables. Use one per thread.
class summarizer {
 public:
  summarizer() = default;
  /// For the walkers of `ensembles` independent ensembles, where column c is of number c % `ensembles`.
  explicit summarizer(std::size_t ensembles) : chains_(ensembles) {}

  [[nodiscard, gnu::noinline]] statistics operator()(const draws_ref& draws) {
    const detail::chains_view view(draws);
    statistics row;
    if (!view.usable()) {
      row.reason = view.why_unusable();
      return row;
    }
    describe(view, row);
    if (!row.constant) {
      diagnose(view, row);
    }
    row.reason = explain(view, row);
    return row;
  }

 private:
  void describe(const detail::chains_view& draws, statistics& row) {
    chains_.load_whole(draws, draws.standardizer());
    row.mean = draws.from_standard(chains_.mean());
    row.sd = draws.unit() * std::sqrt(chains_.pooled_variance());
    const auto runs = sorted_.sort(draws, chains_.get_workspace()).runs();
    row.q05 = sorted_.quantile(0.05);
    row.q50 = sorted_.quantile(0.5);
    row.q95 = sorted_.quantile(0.95);
    // From 2^52 on, every double is a whole number.
    bool whole = draws.magnitude() < 0x1p52;
    for (std::size_t i = 0; i < runs.size() && whole; ++i) {
      whole = runs[i].get_value() == std::floor(runs[i].get_value());
    }
    row.constant = !draws.varies() && draws.size() > 1;
    row.discrete = draws.varies() && (whole || (row.q95 == draws.high() && returns_to_maximum(draws)));
  }

  /// A chain enters a value of a continuous quantity only once, however long it is stuck there.
  [[nodiscard]] static bool returns_to_maximum(const detail::chains_view& draws) {
    std::size_t entry_count = 0;
    for (std::size_t c = 0; c < draws.count(); ++c) {
      const double* x = draws.chain(c);
      for (std::size_t i = 1; i < draws.length(); ++i)
        entry_count += x[i] == draws.high() && x[i - 1] != x[i] ? 1 : 0;
    }
    return entry_count > 1;
  }

  void diagnose(const detail::chains_view& draws, statistics& row) {
    for (std::size_t c = 0; c < draws.count() && draws.length() > 1; ++c) {
      const double* x = draws.chain(c);
      if (std::equal(x + 1, x + draws.length(), x)) {
        row.stuck_chains.push_back(static_cast<int>(c));
      }
    }
    if (!detail::enough_for_rhat(draws)) {
      return;
    }
    // The ESS overwrites the sorted draws, so all that reads them comes first.
    const double upper_shape = estimate_tail_shape(row.q50, true);
    const double lower_shape = estimate_tail_shape(row.q50, false);
    row.rhat = detail::compute_rank_rhat(row.q50, sorted_, chains_);
    if (detail::enough_for_ess(draws)) {
      row.ess_bulk = detail::ess_of(chains_);
      row.ess_tail = detail::ess_of_tails(row.q05, row.q95, draws, chains_);
      row.mcse_mean = row.sd / std::sqrt(detail::ess_of_mean(draws, chains_));
    }
    const double upper_length = row.q95 - row.q50;
    const double lower_length = row.q50 - row.q05;
    // Fewer draws show no tail.
    row.heavy_tailed = row.ess_bulk >= 400 && (is_heavy(upper_shape, upper_length / lower_length) ||
                                               is_heavy(lower_shape, lower_length / upper_length));
  }

  /// A power law has one shape throughout. A mixture of scales, such as a spike and a slab, looks very heavy
  /// where they meet, and shows its true shape in the last tenth of the tail.
  [[nodiscard]] double estimate_tail_shape(double median, bool upper) const {
    const double shape = sorted_.tail_shape(median, upper);
    if (shape <= 0.5) return shape;
    // The last tenth has few draws, so near the limits it must be clearly light.
    const double far_shape = sorted_.tail_shape(median, upper, 0.1);
    return far_shape < (shape > 0.7 ? shape / 2 : 0.25) ? far_shape : shape;
  }

  /// Above a Pareto shape of 0.7 no practical run estimates a mean (Vehtari, Simpson, Gelman, Yao and Gabry
  /// 2024). Above 0.5 there is no variance: error bars still hold for symmetric tails (Efron 1969), but
  /// beside a much shorter tail they are too small whenever the draws have missed the long one.
  [[nodiscard]] static bool is_heavy(double shape, double length_ratio) {
    return shape > (length_ratio > 2 ? 0.5 : 0.7);
  }

  static std::string_view explain(const detail::chains_view& draws, const statistics& row) {
    if (row.constant) {
      return detail::all_the_same;
    }
    if (!detail::enough_for_ess(draws)) {
      return detail::too_few_draws;
    }
    if (std::isnan(row.ess_bulk + row.mcse_mean)) {
      return "only the middle draws of the chains differ from the rest";
    }
    return std::isnan(row.ess_tail) ? "no draws lie beyond a tail quantile, so there is no tail ESS" : "";
  }

  detail::sorted_draws sorted_;
  detail::centred_chains chains_;
};

/// The summary of one quantity. For many, a `summarizer` is faster.
[[nodiscard]] inline statistics summarize(const draws_ref& draws, std::size_t ensembles = 0) {
  return summarizer(ensembles)(draws);
}

}  // namespace mixwell::inline MIXWELL_ABI
