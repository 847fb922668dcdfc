// Effective sample size, standard error and R-hat, in memory that does not grow with the run.
#pragma once

#include <cstddef>

#include <mixwell/diagnostics/streamed/batch_table.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Gives the summary's `mean`, `sd`, `mcse_mean`, `rhat`, and as `ess_bulk` the ESS of the mean.
struct ess {
  static constexpr bool judges_convergence = true;

  template <lane_number T>
  using accumulator = detail::running_sums<T>;

  static void ask(auto& sums, const run_shape& shape) { sums.keep_snapshots(shape); }

  /// A value for each quantity, beside those of `moments`. The summary's row says why one is NaN.
  class result : public detail::batch_table {
   public:
    result(const mixwell::ess& /*policy*/, const run_shape& shape)
        : batch_table(shape.quantities->size(), shape) {}

    [[nodiscard]] Eigen::VectorXd ess() const { return column(&statistics::ess_bulk); }
    [[nodiscard]] Eigen::VectorXd mcse() const { return column(&statistics::mcse_mean); }
    [[nodiscard]] Eigen::VectorXd rhat() const { return column(&statistics::rhat); }

   private:
    [[nodiscard]] Eigen::VectorXd column(double statistics::* field) const {
      return detail::vector_of(size(), [&](std::size_t i) { return batches(i).row.*field; });
    }
  };
};

}  // namespace mixwell::inline MIXWELL_ABI
