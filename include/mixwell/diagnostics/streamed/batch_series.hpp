// One quantity as a few hundred batch means, and the standard error and R-hat that follow from them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <vector>

#include <mixwell/diagnostics/stored/mcse.hpp>
#include <mixwell/diagnostics/stored/statistics.hpp>
#include <mixwell/diagnostics/streamed/running_sums.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The batches need not be longer than the autocorrelation time: they are treated as chains in their own
/// right, by the estimators for stored draws.
struct batch_series {
  statistics row;
  std::size_t draws = 0;      ///< in each chain, with those after the last full batch
  std::size_t length = 1;     ///< of a batch
  std::size_t ensembles = 0;  ///< as in `run_shape`
  Eigen::MatrixXd means;      ///< less `row.mean`; a row per batch and a column per chain

  batch_series() = default;
  batch_series(std::size_t per_chain, std::size_t chains, std::size_t snapshots)
      : draws(per_chain), length(row_spacing(draws, snapshots)), means(draws / length, chains) {}

  /// The same batches as a run would have streamed.
  batch_series(const draws_ref& stored, const statistics& described, std::size_t of_ensembles)
      : batch_series(stored.rows(), stored.cols(),
                     snapshots_per_chain(std::max<Eigen::Index>(1, stored.cols()))) {
    row = described;
    ensembles = of_ensembles;
    const auto size = static_cast<Eigen::Index>(length);
    for (Eigen::Index i = 0; i < means.size(); ++i) {
      double sum = 0;
      for (Eigen::Index k = 0; k < size; ++k)
        sum += stored((i % means.rows() * size) + k, i / means.rows()) - row.mean;
      means(i) = sum / static_cast<double>(size);
    }
  }

  /// The standard error of the mean of all draws, for a quantity with these batch means. There must be 12.
  [[nodiscard]] double error_of(const Eigen::MatrixXd& batches) const {
    const double covered = static_cast<double>(draws - (draws % length)) / static_cast<double>(draws);
    return chains_view(batches).varies() ? error_of_mean(batches, ensembles) * std::sqrt(covered) : 0;
  }

  /// Completes `row`, from each batch's mean squared distance from `row.mean`.
  void diagnose(const Eigen::MatrixXd& squares) {
    row.tail_unmeasured = true;
    if (!row.reason.empty()) return;
    if (draws >= 4) row.rhat = split_rhat(squares);
    if (draws < 12) {
      row.reason = too_few_draws;
      return;
    }
    const double total = static_cast<double>(draws) * static_cast<double>(means.cols());
    const double ratio = row.sd / error_of(means);
    row.ess_bulk = std::min(ratio * ratio, total * std::log10(total));
    row.mcse_mean = row.sd / std::sqrt(row.ess_bulk);
  }

 private:
  // The larger of split R-hat for the mean and for the spread. The second stands in for folding: it is R-hat
  // of |x - mean|, whose mean and variance are taken from each half's mean square as if x were normal.
  [[nodiscard]] double split_rhat(const Eigen::MatrixXd& squares) const {
    const Eigen::Index half = means.rows() / 2;
    const auto halves = static_cast<std::size_t>(2 * means.cols());
    std::vector<double> centres(halves);
    std::vector<double> spreads(halves);
    double within = 0;
    double overall = 0;
    for (std::size_t h = 0; h < halves; ++h) {
      const auto first =
          (static_cast<Eigen::Index>(h / 2) * means.rows()) + (h % 2 == 0 ? 0 : means.rows() - half);
      double mean_square = 0;
      for (Eigen::Index i = first; i < first + half; ++i) {
        centres[h] += means(i) / static_cast<double>(half);
        mean_square += squares(i) / static_cast<double>(half);
      }
      spreads[h] = std::sqrt(std::max(0.0, mean_square));
      within += std::max(0.0, mean_square - (centres[h] * centres[h])) / static_cast<double>(halves);
      overall += mean_square / static_cast<double>(halves);
    }
    constexpr double folded = 2 / (std::numbers::pi - 2);
    const double shrink = 1 - (1 / (static_cast<double>(half) * static_cast<double>(length)));
    const double apart = std::fmax(shrink * sample_variance(centres) / within,
                                   row.discrete ? 0 : folded * sample_variance(spreads) / overall);
    return std::sqrt(shrink + apart);
  }

  [[nodiscard]] static double sample_variance(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    double mean = 0;
    for (const double each : values) mean += each / count;
    double squares = 0;
    for (const double each : values) squares += (each - mean) * (each - mean);
    return squares / (count - 1);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
