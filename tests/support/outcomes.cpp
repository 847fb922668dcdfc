#include "support/outcomes.hpp"

#include <cmath>
#include <cstddef>

#include <mixwell/core/error.hpp>
#include <mixwell/diagnostics/stored/estimators.hpp>

namespace mixwell::test {

std::vector<reference_summary> summarize_reference(const std::vector<Eigen::MatrixXd>& draws) {
  std::vector<reference_summary> summaries;
  for (const Eigen::MatrixXd& quantity : draws) {
    const statistics row = summarize(quantity);
    summaries.push_back({row.mean, row.mcse_mean, row.q05, row.q95, row.ess_tail});
  }
  return summaries;
}

int outcome_counts::get_max_wrong() const {
  const double expected_count = comparison_count * std::erfc(max_z / std::sqrt(2));
  int count = 0;
  for (double term = std::exp(-expected_count), total = term; total < 0.999; total += term)
    term *= expected_count / ++count;
  return count;
}

outcome_counts& outcome_counts::operator+=(const outcome_counts& other) {
  right += other.right;
  warned += other.warned;
  thrown += other.thrown;
  wrong += other.wrong;
  comparison_count += other.comparison_count;
  squared_z_sum += other.squared_z_sum;
  return *this;
}

std::string outcome_counts::compare(const std::vector<Eigen::MatrixXd>& draws,
                                    const std::vector<reference_summary>& expected) {
  std::string failure;
  for (std::size_t k = 0; k < expected.size(); ++k) {
    const auto check = [&](const char* statistic, double z) {
      ++comparison_count;
      squared_z_sum += z * z;
      if (!(std::abs(z) < max_z))
        failure = detail::message("wrong: ", statistic, " of quantity ", k + 1, ", z ", z);
    };
    const reference_summary& known = expected[k];
    check("the mean", (draws[k].mean() - known.mean) / std::hypot(mcse_mean(draws[k]), known.mcse_mean));
    for (const Eigen::MatrixXd& is_beyond :
         {Eigen::MatrixXd((draws[k].array() < known.q05).cast<double>()),
          Eigen::MatrixXd((draws[k].array() > known.q95).cast<double>())}) {
      const double variance = 0.05 * 0.95 * ((1 / ess_mean(is_beyond)) + (1 / known.ess));
      check("a tail", (is_beyond.mean() - 0.05) / std::sqrt(variance));
    }
  }
  ++(failure.empty() ? right : wrong);
  return failure;
}

}  // namespace mixwell::test
