// What the copies of a fit share, and how a row of the summary is put together from the diagnostics' results.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mixwell/core/on_demand.hpp>
#include <mixwell/diagnostics/accumulators.hpp>
#include <mixwell/diagnostics/streamed/batch_series.hpp>
#include <mixwell/diagnostics/trace.hpp>
#include <mixwell/run/summary.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The merged results of a run's diagnostics, and the rows of the summary, each worked out once.
template <diagnostic... Diagnostics>
class fit_contents {
 public:
  static constexpr bool has_own_rows = (adds_rows<Diagnostics> || ...);
  static constexpr bool has_trace = (std::same_as<trace, Diagnostics> || ...);
  static constexpr std::size_t elsewhere_at =
      first_place<std::true_type, std::bool_constant<keeps_draws_elsewhere<Diagnostics>>..., std::true_type>;
  static constexpr bool reads_draws = elsewhere_at < sizeof...(Diagnostics);
  static constexpr bool has_draws = has_trace || reads_draws;

  fit_contents(run_record record, std::tuple<typename Diagnostics::result...> results)
      : record_(std::move(record)), results_(std::move(results)) {}

  [[nodiscard]] const run_record& record() const { return record_; }
  [[nodiscard]] const auto& results() const { return results_; }

  /// The first row of the summary that has an R-hat and an ESS.
  [[nodiscard]] static std::size_t first_judged(const run_record& record) {
    return (judges_convergence<Diagnostics> || ...) ? 0 : record.shape.quantities->size();
  }

  /// The names of the summary's rows.
  [[nodiscard]] static std::shared_ptr<const names> rows_for(const run_shape& shape,
                                                             const std::tuple<Diagnostics...>& policies) {
    if constexpr (has_own_rows) {
      const auto rows = std::make_shared<names>(*shape.quantities);
      const auto add = [&]<class Diagnostic>(const Diagnostic& policy) {
        if constexpr (adds_rows<Diagnostic>) rows->add(policy.own_rows(*shape.quantities));
      };
      (add(std::get<Diagnostics>(policies)), ...);
      return rows;
    } else {
      return shape.quantities;
    }
  }

  /// The result that has the draws.
  [[nodiscard]] const auto* kept() const {
    static_assert(has_draws, "the draws were not kept: name trace{} among the sampler's diagnostics");
    if constexpr (reads_draws) {
      return &std::get<elsewhere_at>(results_);
    } else if constexpr (has_trace) {
      return &std::get<trace::result>(results_);
    } else {
      return static_cast<const trace::result*>(nullptr);
    }
  }

  [[nodiscard, gnu::noinline]] const mixwell::summary& summary() {
    const std::lock_guard lock(mutex_);
    if (!table_) {
      std::vector<statistics> rows(record_.rows->size());
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = describe(i);
      working_copies_ = {};
      table_ = std::make_unique<const mixwell::summary>(record_, std::move(rows), first_judged(record_));
    }
    return *table_;
  }

  [[nodiscard]] statistics row(std::size_t quantity) {
    require(quantity < record_.rows->size(), "there is no quantity number ", quantity);
    const std::lock_guard lock(mutex_);
    return describe(quantity);
  }

  [[nodiscard]] batch_series batches(std::size_t index) {
    std::optional<batch_series> found;
    std::size_t first = quantities().size();
    const bool own = index >= first;
    for_each_result([&](const auto& result) {
      if constexpr (requires { result.own_rows(); }) {
        if (index >= first && index < first + result.own_rows().size())
          found = result.own_rows().batches(index - first);
        first += result.own_rows().size();
      } else if constexpr (requires { result.batches(index); }) {
        if (!own && !found) found = result.batches(index);
      }
    });
    if (found) return *std::move(found);
    if constexpr (has_draws) {
      return {kept()->draws(index), row(index), record_.shape.ensembles};
    } else {
      refuse("the jackknife needs batches of ", quantities().label(index), ": add ess{} or trace{}");
    }
  }

  /// The least among a few quantities, from no more than about `values` of the latest draws. It is for
  /// showing progress, and not for judging.
  [[nodiscard, gnu::cold]] double rough_ess_per_draw([[maybe_unused]] double values) {
    const std::size_t first = first_judged(record_);
    const std::size_t rows = (has_draws ? quantities() : *record_.rows).size() - first;
    const std::size_t looks = std::min<std::size_t>(rows, 4);
    auto count = static_cast<double>(record_.draws);
    if constexpr (has_draws)
      count = std::min(count, std::floor(values / static_cast<double>(looks * record_.shape.chains)));
    double least = undefined;
    for (std::size_t i = 0; i < looks; ++i) {
      const std::size_t index = first + (i * rows / looks);
      if constexpr (has_draws) {
        least = std::fmin(least, summarize(kept()->latest(index, static_cast<std::size_t>(count))).ess_bulk);
      } else {
        least = std::fmin(least, row(index).ess_bulk);
      }
    }
    return least / count;
  }

 private:
  [[nodiscard]] const names& quantities() const { return *record_.shape.quantities; }

  void for_each_result(auto visit) const {
    std::apply([&](const auto&... results) { (visit(results), ...); }, results_);
  }

  /// Other threads read `results_` with no lock, so a `describe` that is not const runs on a copy.
  template <class Result>
  void describe_with(const Result& result, std::size_t index, std::size_t quantity, statistics& row) {
    if constexpr (requires { result.describe(quantity, row); }) {
      result.describe(quantity, row);
    } else if constexpr (requires(Result& copy) { copy.describe(quantity, row); }) {
      working_copies_[index].template get<Result>(result).describe(quantity, row);
    }
  }

  [[nodiscard, gnu::noinline]] const statistics& describe(std::size_t quantity) {
    if (rows_.size() == 0) rows_ = heap_array<std::optional<statistics>>(record_.rows->size());
    std::optional<statistics>& cached = rows_[quantity];
    if (!cached) {
      statistics row;
      if (quantity < quantities().size()) {
        // Draws kept elsewhere may reach further back than any other diagnostic.
        if constexpr (reads_draws) {
          describe_with(*kept(), elsewhere_at, quantity, row);
        } else {
          std::size_t index = 0;
          for_each_result([&](const auto& result) { describe_with(result, index++, quantity, row); });
        }
      } else if constexpr (has_own_rows) {
        row = batches(quantity).row;
      }
      cached = std::move(row);
    }
    return *cached;
  }

  run_record record_;
  std::tuple<typename Diagnostics::result...> results_;
  std::mutex mutex_;
  std::array<on_demand, sizeof...(Diagnostics)> working_copies_;
  heap_array<std::optional<statistics>> rows_;
  std::unique_ptr<const mixwell::summary> table_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
