// Classifies runs as right, warned, thrown or silently wrong.
#pragma once

#include <concepts>
#include <exception>
#include <string>
#include <vector>

#include <Eigen/Core>

namespace mixwell::test {

/// What is known of one quantity, and from how many effective draws.
struct reference_summary {
  double mean, mcse_mean, q05, q95, ess;
};

[[nodiscard]] std::vector<reference_summary> summarize_reference(const std::vector<Eigen::MatrixXd>& draws);

struct outcome_counts {
  /// A run is wrong if the mean, or the mass beyond the 5% or 95% quantile, of any quantity is this many
  /// standard errors from the reference.
  static constexpr double max_z = 5;

  int right = 0, warned = 0, thrown = 0, wrong = 0;
  int comparison_count = 0;
  double squared_z_sum = 0;

  [[nodiscard]] int get_run_count() const { return right + warned + thrown + wrong; }
  /// The count of wrong runs that right error bars exceed with probability 0.001.
  [[nodiscard]] int get_max_wrong() const;
  outcome_counts& operator+=(const outcome_counts& other);

  /// Counts `run()`, whose fit `get_draws` takes to the quantities of `expected`. Returns what was amiss.
  std::string record(const std::invocable auto& run, const auto& get_draws,
                     const std::vector<reference_summary>& expected) {
    try {
      const auto fit = run();
      if (fit.warnings().empty()) return compare(get_draws(fit), expected);
      ++warned;
      return "warned: " + fit.warnings().front();
    } catch (const std::exception& error) {
      ++thrown;
      return std::string("threw: ") + error.what();
    }
  }

 private:
  std::string compare(const std::vector<Eigen::MatrixXd>& draws,
                      const std::vector<reference_summary>& expected);
};

}  // namespace mixwell::test
