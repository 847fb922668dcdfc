// The result of a run. Its type depends on the diagnostics alone.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <mixwell/core/dynamics.hpp>
#include <mixwell/diagnostics/draw_range.hpp>
#include <mixwell/diagnostics/each_chain.hpp>
#include <mixwell/diagnostics/ladder_report.hpp>
#include <mixwell/run/fit_contents.hpp>

namespace mixwell::inline MIXWELL_ABI {

namespace detail {

/// The run loop asks more of a fit than its users need.
struct fit_access {
  [[nodiscard]] static auto& contents(const auto& fit) { return *fit.shared_; }
};

}  // namespace detail

/// Immutable, cheap to copy, and safe to read from several threads. The summary is worked out on first use.
template <diagnostic... Diagnostics>
class fit {
 public:
  using results_type = std::tuple<typename Diagnostics::result...>;
  static constexpr bool judged = ((judges_convergence<Diagnostics> || detail::adds_rows<Diagnostics>) || ...);

  fit(run_record record, results_type results)
      : shared_(std::make_shared<contents>(std::move(record), std::move(results))) {}

  /// The result of one of the sampler's diagnostics.
  template <class Named, class Diagnostic = detail::policy_for<Named>>
  [[nodiscard]] const typename Diagnostic::result& get() const& {
    static_assert((std::same_as<Diagnostic, Diagnostics> || ...),
                  "this diagnostic was not named in the sampler");
    return std::get<typename Diagnostic::result>(shared_->results());
  }
  template <class Named>
  [[nodiscard]] typename detail::policy_for<Named>::result get() const&& {
    return get<Named>();
  }

  /// A row per draw and a column per chain.
  [[nodiscard]] Eigen::MatrixXd draws(std::string_view label) const { return shared_->kept()->draws(label); }

  /// The kept draws in a range, counted from 1 after warm-up, for estimates made afterwards.
  [[nodiscard]] draw_range over(const iterations& range = {}) const {
    if constexpr (contents::reads_draws) {
      return {shared_->kept()->in_memory(), range};
    } else {
      return {{shared_, shared_->kept()}, range};
    }
  }

  /// The mean of a quantity, or of a streamed `expectation`.
  [[nodiscard]] chain_estimate expectation(std::string_view label) const {
    return mean_estimate(row(record().rows->find_scalar(label)));
  }
  /// Over the kept draws, the mean of a formula, or of a lambda of the named arguments.
  template <class F, argument_name... Names>
    requires(!std::convertible_to<F, std::string_view>)
  [[nodiscard]] chain_estimate expectation(F f, const Names&... arguments) const {
    return over().expectation(std::move(f), arguments...);
  }

  /// `f(mean of each...)`, for a smooth `f` of quantities and streamed expectations.
  template <class F, std::convertible_to<std::string_view>... Labels>
  [[nodiscard]] chain_estimate jackknife(F f, const Labels&... labels) const {
    if constexpr (detail::check_function_of_means<F, Labels...>()) {
      return detail::jackknife_batches(f,
                                       std::array{shared_->batches(record().rows->find_scalar(labels))...});
    } else {
      return {};
    }
  }

  [[nodiscard]] const mixwell::summary& summary() const& { return shared_->summary(); }
  [[nodiscard]] mixwell::summary summary() const&& { return summary(); }
  /// Prints the summary.
  friend std::ostream& operator<<(std::ostream& out, const fit& printed) { return out << printed.summary(); }

  /// One row of the summary, without working out the others.
  [[nodiscard]] statistics row(std::size_t quantity) const { return shared_->row(quantity); }

  /// Empty exactly when nothing casts doubt on the result.
  [[nodiscard]] std::vector<std::string> warnings() const { return summary().warnings(); }
  [[nodiscard]] std::vector<std::string> notes() const { return summary().notes(); }

  [[nodiscard]] const run_record& record() const { return shared_->record(); }
  [[nodiscard]] const names& quantities() const { return *record().shape.quantities; }
  [[nodiscard]] std::uint64_t seed() const { return record().seed; }
  /// Over all chains, after warm-up.
  [[nodiscard]] double acceptance_rate() const { return record().mean_acceptance(); }
  /// That of one part of a compound kernel, by the name that the summary prints.
  [[nodiscard]] double acceptance_rate(std::string_view part) const {
    std::string known;
    for (const auto& [name, rate] : record().found.parts) {
      if (name == part) return rate;
      known += (known.empty() ? "; it has " : ", ") + name;
    }
    detail::refuse("the kernel has no part called ", part, known);
  }

  /// Divergences, tree depth, E-BFMI and more, from a run of `nuts`, `hmc` or `mala`.
  [[nodiscard]] const dynamics_report& dynamics() const& {
    detail::require(record().found.dynamics != nullptr, "this fit was not made by a gradient kernel");
    return *record().found.dynamics;
  }
  [[nodiscard]] dynamics_report dynamics() const&& { return dynamics(); }
  /// What their warm-up learned, for the setting `tuning` of another run.
  [[nodiscard]] hamiltonian_tuning tuning() const { return dynamics().tuning; }

  /// The temperatures, swap rates, round trips and more, from a run of `tempering`.
  [[nodiscard]] const ladder_report& ladder() const& {
    detail::require(record().found.ladder != nullptr, "this fit was not made by tempering{kernel}");
    return *record().found.ladder;
  }
  [[nodiscard]] ladder_report ladder() const&& { return ladder(); }
  /// From the same: the log of the likelihood's mean over the prior.
  [[nodiscard]] chain_estimate log_evidence() const {
    detail::require(ladder().no_evidence.empty(), "the evidence needs a ladder down to a proper prior, but ",
                    ladder().no_evidence);
    return ladder().log_ratios[0];
  }

 private:
  friend struct detail::fit_access;

  using contents = detail::fit_contents<Diagnostics...>;

  std::shared_ptr<contents> shared_;
};

}  // namespace mixwell::inline MIXWELL_ABI
