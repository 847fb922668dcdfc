// The classical standard error from batch means, in memory that does not grow with the run.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <mixwell/diagnostics/stored/batches.hpp>
#include <mixwell/diagnostics/streamed/batch_table.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// `batch_error` without the draws. It gives the summary the same columns and numbers as `ess`.
class batch_means {
 public:
  static constexpr bool judges_convergence = true;

  template <lane_number T>
  using accumulator = detail::running_sums<T>;

  batch_means() = default;
  /// A length of 0 is chosen from the autocorrelation time.
  explicit batch_means(std::int64_t length, batching method = batching::lugsail)
      : length_(static_cast<std::size_t>(length)), method_(method) {
    detail::require(length >= 0, "batch_means: the batch length must not be negative, got ", length);
    detail::require(length == 0 || method != batching::overlapping,
                    "batch_means: overlapping batches of a given length need the draws: use trace{} and "
                    "batch_error");
  }

  void ask(auto& sums, const run_shape& shape) const {
    sums.keep_snapshots(shape);
    for (std::size_t place = 0; place < 2; ++place) {
      if (tallied(place) > 0) sums.keep_tally(place, tallied(place));
    }
  }

  class result;

 private:
  /// The lengths of batch to be tallied, or 0.
  [[nodiscard]] std::size_t tallied(std::size_t place) const {
    if (place == 0) return length_;
    return method_ == batching::lugsail ? length_ / 3 : 0;
  }

  std::size_t length_ = 0;
  batching method_ = batching::lugsail;
};

class batch_means::result : public detail::batch_table {
 public:
  result(const batch_means& policy, const run_shape& shape)
      : batch_table(shape.quantities->size(), shape), policy_(policy), names_(shape.quantities) {}

  [[nodiscard]] batch_estimate operator[](std::string_view label) const {
    return of(names_->find_scalar(label));
  }
  [[nodiscard]] Eigen::VectorXd mcse() const {
    return detail::vector_of(size(), [&](std::size_t i) { return of(i).mcse; });
  }

  template <class T>
  void merge(const detail::running_sums<T>& pack, const placement& place) {
    const auto settled = batch_table::merge(pack, place);
    for (std::size_t lane = 0; lane < place.reported(); ++lane) {
      for (std::size_t i = 0; i < tallies_.size(); ++i) {
        if (policy_.tallied(i) > 0 && pack.count().lane(lane) > 0)
          tallies_[i].emplace_back(settled, settled->tally(i), lane);
      }
    }
  }

 private:
  [[nodiscard]] batch_estimate of(std::size_t quantity) const {
    const detail::batch_series series = batches(quantity);
    const statistics& row = series.row;
    if (!(row.sd > 0) || (policy_.length_ == 0 && std::isnan(row.ess_bulk)))
      return {.reason = row.reason.empty() ? detail::too_few_draws : row.reason};
    const detail::batch_plan plan(series.draws, origins().size(), policy_.length_, row.ess_bulk,
                                  series.length);
    batch_estimate found = plan.estimate();
    if (!found.reason.empty()) return found;
    if (policy_.length_ == 0) {
      const auto merged = static_cast<Eigen::Index>(plan.length / series.length);
      found.mcse = batch_error(series.means, {merged, policy_.method_}).mcse;
    } else {
      double variance = tallied_variance(0, quantity, series.draws);
      if (policy_.tallied(1) > 0)
        variance = detail::lugsail_variance(variance, tallied_variance(1, quantity, series.draws));
      found.mcse = std::sqrt(variance / static_cast<double>(plan.batches * plan.length));
    }
    // The batches of fellow walkers were counted as independent.
    if (series.ensembles > 0 && found.mcse > 0 && row.mcse_mean > found.mcse) found.mcse = row.mcse_mean;
    if (found.mcse > 0) {
      found.ess = square(row.sd / found.mcse);
    } else {
      found.reason = detail::equal_batches;
    }
    return found;
  }

  /// The batch length times the variance of the batch means of all chains.
  [[nodiscard]] double tallied_variance(std::size_t place, std::size_t quantity, std::size_t draws) const {
    const auto length = static_cast<double>(policy_.tallied(place));
    const double each = std::floor(static_cast<double>(draws) / length);
    const double count = each * static_cast<double>(origins().size());
    double sum = 0;
    double squares = 0;
    for (std::size_t chain = 0; chain < origins().size(); ++chain) {
      const detail::lane_view& tally = tallies_[place][chain];
      const double shift = origins()[chain][quantity] - mean_of(quantity);
      const double own = tally[quantity] / length;
      sum += own + (each * shift);
      squares += (tally[size() + quantity] / square(length)) + (shift * ((2 * own) + (each * shift)));
    }
    return length * std::max(0.0, squares - (sum * sum / count)) / (count - 1);
  }

  batch_means policy_;
  std::shared_ptr<const names> names_;
  std::array<std::vector<detail::lane_view>, 2> tallies_;
};

}  // namespace mixwell::inline MIXWELL_ABI
