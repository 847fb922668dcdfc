// Quantiles with standard errors, in memory that does not grow with the run.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/diagnostics/estimate.hpp>
#include <mixwell/diagnostics/stored/mcse.hpp>
#include <mixwell/diagnostics/stored/quantile.hpp>
#include <mixwell/diagnostics/streamed/thinned_rows.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The quantile of stored draws at `p` in (0, 1). Its error comes from the 95% interval, which spans twice as
/// many draws as the one behind `mcse_quantile`, and so is steadier in a tail. `ensembles` is as for
/// `summarizer`.
template <class = detail::if_used>
[[nodiscard]] chain_estimate quantile_estimate(const draws_ref& draws, double p, std::size_t ensembles = 0) {
  const statistics row = summarize(draws, ensembles);
  chain_estimate found = mean_estimate(row);
  constexpr double z = 1.959964;
  found.mcse = detail::quantile_half_range(draws, p, 0.025, ensembles) / z;
  found.value = quantile(draws, p);
  if (std::isnan(row.ess_bulk)) return found;
  detail::centred_chains scratch(ensembles);
  found.ess = detail::ess_below(found.value, detail::chains_view(draws), scratch);
  // The interval spans m effective draws, so its width has a relative variance of 1 / m. That costs
  // z^3 phi(z) / m of coverage (Hall and Sheather 1988), which a factor of 1 + z^2 / 2m restores.
  // Antithetic chains have fewer actual draws there than effective ones.
  const double spanned = 2 * z * std::sqrt(found.ess * p * (1 - p)) *
                         std::min(1.0, static_cast<double>(draws.size()) / found.ess);
  found.mcse *= 1 + (z * z / (2 * spanned));
  found.reason = found.ess * std::min(p, 1 - p) >= detail::least_trusted_tail
                     ? detail::doubt_of(found.ess, row)
                     : "too few effective draws lie beyond this quantile";
  return found;
}

/// Gives the summary's `q05`, `q50`, `q95` and `ess_tail`, from evenly spaced draws: at most `kept` of each
/// quantity over all chains, and at least half as many. Unlike a sketch, they have an error that can be told.
class quantiles {
 public:
  quantiles() = default;
  explicit quantiles(std::int64_t kept) : kept_(static_cast<std::size_t>(kept)) {
    detail::require(kept >= 32 && kept <= 1 << 30, "quantiles: from 32 to 2^30 draws can be kept, got ",
                    kept);
  }

  class result;

  template <lane_number T>
  class accumulator {
   public:
    accumulator(const quantiles& policy, const run_shape& shape, const placement& /*place*/)
        : rows_(policy.capacity(shape), shape.quantities->size(), shape, "the quantiles") {}

    [[gnu::always_inline]] void observe(const auto& draw) {
      if (any(draw.kept & (count_ == rows_.due()))) [[unlikely]] {
        rows_.take(draw.kept, count_, draw.values.data());
      }
      count_ += draw.kept;
    }

    void serialize(archive& archive) { archive(count_, rows_); }

   private:
    friend result;

    T count_ = 0;
    detail::thinned_rows<T> rows_;
  };

  class result {
   public:
    result(const quantiles& policy, const run_shape& shape)
        : names_(shape.quantities), capacity_(policy.capacity(shape)), ensembles_(shape.ensembles) {}

    /// The draws that were kept: a row for each and a column per chain.
    [[nodiscard]] Eigen::MatrixXd draws(std::string_view label) const {
      return kept(names_->find_scalar(label));
    }

    /// The quantile at `p` in (0, 1).
    template <class = detail::if_used>
    [[nodiscard]] chain_estimate at(std::string_view label, double p) const {
      return quantile_estimate(draws(label), p, ensembles_);
    }

    template <class T>
    void merge(const accumulator<T>& pack, const placement& place) {
      const auto copy = std::make_shared<const detail::thinned_rows<T>>(pack.rows_);
      for (std::size_t lane = 0; lane < place.reported(); ++lane) {
        if (pack.count_.lane(lane) == 0) continue;
        detail::require_equal_length(pack.count_.lane(lane), static_cast<double>(draws_));
        draws_ = static_cast<std::size_t>(pack.count_.lane(lane));
        chains_.emplace_back(copy, copy->data(), lane);
      }
    }

    /// Fills in what the stored draws, which tell more, have not.
    void describe(std::size_t quantity, statistics& row) const {
      if (!std::isnan(row.q50)) return;
      const Eigen::MatrixXd values = kept(quantity);
      const statistics own = summarize(values, ensembles_);
      row.q05 = own.q05;
      row.q50 = own.q50;
      row.q95 = own.q95;
      row.ess_tail = own.ess_tail;
      // Once the draws are thinned to near independence, their ESS is only a lower bound on the run's.
      row.tail_unmeasured = std::isnan(own.ess_tail) ||
                            (draws_ > capacity_ && 4 * own.ess_tail > static_cast<double>(values.size()));
    }

   private:
    [[nodiscard]] Eigen::MatrixXd kept(std::size_t quantity) const {
      const std::size_t rows =
          draws_ == 0 ? 0 : ((draws_ - 1) / detail::row_spacing(draws_ - 1, capacity_)) + 1;
      Eigen::MatrixXd values(rows, chains_.size());
      double* to = values.data();
      for (const detail::lane_view& chain : chains_) {
        for (std::size_t row = 0; row < rows; ++row) *to++ = chain[(row * names_->size()) + quantity];
      }
      return values;
    }

    std::shared_ptr<const names> names_;
    std::vector<detail::lane_view> chains_;
    std::size_t capacity_, ensembles_, draws_ = 0;
  };

 private:
  /// For each chain: even, and enough for an ESS.
  [[nodiscard]] std::size_t capacity(const run_shape& shape) const {
    return std::max<std::size_t>(32, kept_ / shape.chains / 2 * 2);
  }

  std::size_t kept_ = 16'384;
};

}  // namespace mixwell::inline MIXWELL_ABI
