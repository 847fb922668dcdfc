// Any fit, from a run, a store or files, as the exports, the plots and the report see it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/io/draw_statistics.hpp>
#include <mixwell/run/fit.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Sets what follows from the statistics of the kept draws.
inline void count_statistics(run_record& record, const auto& source) {
  for (const std::string& name : source.statistics()) {
    if (name != "acceptance_rate" && name != "diverging") continue;
    const Eigen::MatrixXd values = source.statistic(name);
    const double* const first = values.data();
    if (name == "diverging") record.found.divergences = std::count(first, first + values.size(), 1.0);
    for (Eigen::Index chain = 0; chain < values.cols() && name == "acceptance_rate"; ++chain) {
      const double* const begin = first + (chain * values.rows());
      record.acceptance[chain] = std::accumulate(begin, begin + values.rows(), 0.0) / values.rows();
    }
  }
}

}  // namespace detail

/// A fit converts to it, and is kept alive by it. Each matrix has a row per draw and a column per chain.
class run_view {
 public:
  template <class... Diagnostics>
  run_view(const fit<Diagnostics...>& whole)  // NOLINT(google-explicit-constructor)
      : record_(whole.record()), summary_([whole] { return whole.summary(); }) {
    // A store may reach further back than the other diagnostics, so it has the last word.
    (adopt<Diagnostics, false>(whole), ...);
    (adopt<Diagnostics, true>(whole), ...);
  }

  [[nodiscard]] const run_record& record() const { return record_; }
  [[nodiscard]] const names& quantities() const { return *record_.shape.quantities; }
  [[nodiscard]] mixwell::summary summary() const { return summary_(); }

  [[nodiscard]] bool has_draws() const { return draws_ && record_.draws > 0; }
  [[nodiscard]] Eigen::MatrixXd draws(std::size_t quantity) const {
    detail::require(draws_ != nullptr,
                    "the draws were not kept: name trace{} among the sampler's diagnostics");
    return draws_(quantity);
  }
  /// Of a quantity or, if none has that name, a statistic.
  [[nodiscard]] Eigen::MatrixXd draws(std::string_view label) const {
    return means_statistic(label) ? statistic(label) : draws(quantities().find_scalar(label));
  }

  [[nodiscard]] const std::vector<std::string>& statistics() const { return statistics_; }
  [[nodiscard]] bool has_statistic(std::string_view name) const {
    return std::ranges::find(statistics_, name) != statistics_.end();
  }
  [[nodiscard]] Eigen::MatrixXd statistic(std::string_view name) const {
    detail::require(has_statistic(name), "this run has no statistic called '", name, "'");
    return statistic_(name);
  }

  /// The rows are draws `first()`, `first() + step()`, ... of the fit, counted from 1.
  [[nodiscard]] std::int64_t first() const { return first_; }
  [[nodiscard]] std::int64_t step() const { return step_; }

  /// Some of the rows, with a summary of their own.
  [[nodiscard]] run_view over(const iterations& range) const {
    const iterations::selection chosen = range.among(1, record_.draws);
    run_view part = *this;
    part.draws_ = [whole = *this, range](std::size_t i) { return range.rows_of(whole.draws(i)); };
    part.statistic_ = [whole = *this, range](std::string_view name) {
      return range.rows_of(whole.statistic(name));
    };
    const std::int64_t stride = chosen.count > 1 ? chosen.step : 1;
    part.first_ += (chosen.first - 1) * step_;
    part.step_ *= stride;
    part.record_.draws = chosen.count;
    part.record_.thin *= stride;
    detail::count_statistics(part.record_, part);
    part.summarize_afresh();
    return part;
  }

  /// These variables, elements and statistics as the only quantities.
  [[nodiscard]] run_view only(const std::vector<std::string>& wanted) const {
    detail::require(!wanted.empty(), "only: name at least one quantity");
    const auto kept = std::make_shared<names>();
    for (const std::string& name : wanted) {
      const auto whole = std::ranges::find(quantities().variables(), name, &variable::name);
      if (!means_statistic(name)) static_cast<void>(quantities().find(name));
      kept->add(whole == quantities().variables().end() ? variable{name} : *whole);
    }
    run_view part = *this;
    part.record_.shape.quantities = kept;
    part.draws_ = [whole = *this, kept](std::size_t i) { return whole.draws(kept->label(i)); };
    part.summarize_afresh();
    return part;
  }

 private:
  template <class Diagnostic, bool Stores>
  void adopt(const auto& whole) {
    using result = typename Diagnostic::result;
    constexpr bool draws = requires(const result& kept) { kept.draws(std::size_t{}); };
    constexpr bool statistics = requires(const result& kept) { kept.statistic(std::string_view()); };
    if constexpr (draws && statistics == Stores) {
      draws_ = [whole](std::size_t i) { return whole.template get<Diagnostic>().draws(i); };
    }
    if constexpr (statistics && draws == Stores) {
      statistics_ = whole.template get<Diagnostic>().statistics();
      // An exported column of this name would be read back as a quantity.
      if constexpr (Stores) std::erase(statistics_, detail::max_depth_statistic_name);
      statistic_ = [whole](std::string_view name) {
        return whole.template get<Diagnostic>().statistic(name);
      };
    }
  }

  [[nodiscard]] bool means_statistic(std::string_view name) const {
    const std::vector<variable>& all = quantities().variables();
    return has_statistic(name) && std::ranges::find(all, name, &variable::name) == all.end();
  }

  void summarize_afresh() {
    record_.rows = record_.shape.quantities;
    record_.tolerances.clear();
    summary_ = nullptr;
    summary_ = [part = *this] {
      std::vector<mixwell::statistics> rows(part.quantities().size());
      summarizer describe(part.record_.shape.ensembles);
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = describe(part.draws(i));
      return mixwell::summary(part.record_, std::move(rows), 0);
    };
  }

  run_record record_;
  std::function<mixwell::summary()> summary_;
  std::function<Eigen::MatrixXd(std::size_t)> draws_;
  std::function<Eigen::MatrixXd(std::string_view)> statistic_;
  std::vector<std::string> statistics_;
  std::int64_t first_ = 1, step_ = 1;
};

/// `4 chains of 1000 draws`, and whatever else is known of how they were made.
[[nodiscard]] inline std::string describe_run(const run_view& run) {
  const run_record& record = run.record();
  std::string text =
      detail::message(record.shape.chains, record.shape.chains == 1 ? " chain of " : " chains of ",
                      record.draws, record.draws == 1 ? " draw" : " draws");
  if (run.first() > 1) text += detail::message(" from number ", run.first());
  if (record.thin > 1) text += detail::message(", thinned by ", record.thin);
  if (record.warmup > 0) text += detail::message(", after ", record.warmup, " of warm-up");
  if (record.seed != 0 || record.vector_width > 0) text += detail::message("; seed ", record.seed);
  if (record.mean_acceptance() >= 0) text += "; acceptance " + detail::rounded(record.mean_acceptance(), 0.5);
  return text;
}

}  // namespace mixwell::inline MIXWELL_ABI
