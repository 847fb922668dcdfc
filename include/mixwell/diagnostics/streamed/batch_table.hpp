// The snapshots of all chains' running sums, from which any quantity's batches can be read.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <vector>

#include <mixwell/diagnostics/moments.hpp>
#include <mixwell/diagnostics/streamed/batch_series.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class batch_table : public pooled_moments {
 public:
  batch_table(std::size_t quantities, const run_shape& shape)
      : pooled_moments(quantities),
        snapshots_each_(snapshots_per_chain(shape.chains)),
        ensembles_(shape.ensembles) {}

  template <class T>
  std::shared_ptr<const running_sums<T>> merge(const running_sums<T>& pack, const placement& place) {
    pooled_moments::merge(pack, place);
    auto settled = pack.settled();
    for (std::size_t lane = 0; lane < place.reported(); ++lane) {
      const double count = pack.count().lane(lane);
      if (count == 0) continue;
      require_equal_length(count, static_cast<double>(draws_));
      draws_ = static_cast<std::size_t>(count);
      origins_.emplace_back(settled, settled->columns(), lane);
      snapshots_.emplace_back(settled, settled->snapshots(), lane);
    }
    return settled;
  }

  [[nodiscard, gnu::noinline]] batch_series batches(std::size_t quantity) const {
    batch_series series(draws_, origins_.size(), snapshots_each_);
    series.ensembles = ensembles_;
    pooled_moments::describe(quantity, series.row);
    Eigen::MatrixXd squares(series.means.rows(), series.means.cols());
    const double share = 1 / static_cast<double>(series.length);
    Eigen::Index cell = 0;
    for (std::size_t chain = 0; chain < origins_.size(); ++chain) {
      const lane_view& sums = snapshots_[chain];
      const double shift = origins_[chain][quantity] - series.row.mean;
      for (std::size_t batch = 0; batch < draws_ / series.length; ++batch, ++cell) {
        const std::size_t at = (batch * 2 * size()) + quantity;
        const double mean = (sums[at + (2 * size())] - sums[at]) * share;
        series.means(cell) = mean + shift;
        squares(cell) =
            ((sums[at + (3 * size())] - sums[at + size()]) * share) + (shift * ((2 * mean) + shift));
      }
    }
    series.diagnose(squares);
    return series;
  }

  /// Fills in what the stored draws, which tell more, have not.
  void describe(std::size_t quantity, statistics& row) const {
    if (!std::isnan(row.rhat)) return;
    const statistics own = batches(quantity).row;
    pooled_moments::describe(quantity, row);
    row.mcse_mean = own.mcse_mean;
    row.ess_bulk = own.ess_bulk;
    row.rhat = own.rhat;
    row.tail_unmeasured = row.tail_unmeasured || std::isnan(row.ess_tail);
    if (row.reason.empty()) row.reason = own.reason;
  }

 protected:
  [[nodiscard]] const std::vector<lane_view>& origins() const { return origins_; }

 private:
  std::vector<lane_view> origins_, snapshots_;
  std::size_t draws_ = 0, snapshots_each_, ensembles_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
