// What a run of parallel tempering found out about its ladder, and the evidence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <mixwell/core/names.hpp>
#include <mixwell/diagnostics/estimate.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Rungs count from 0, which holds the reported chains. Everything is measured after warm-up.
struct ladder_report {
  std::vector<double> inverse_temperatures;  ///< falling from 1
  std::vector<double> swap_rates;            ///< between each rung and the next
  double barrier = 0;            ///< the sum of the rejection rates; about twice as many rungs are best
  std::int64_t round_trips = 0;  ///< from rung 0 to the hottest and back, over all chains
  /// For each rung, the log of its normalising constant over that of the hottest.
  std::vector<chain_estimate> log_ratios;
  std::string_view no_evidence;  ///< why the first of those is not the evidence; empty if it is

  std::shared_ptr<const names> quantities;
  std::size_t chains = 0;
  std::vector<double> kept;  ///< by draw, then rung, then chain, then quantity
  bool keeps_draws = false;  ///< whether `keep_every` was set; `kept` may still be empty

  /// One rung's draws, if `keep_every` was set: a row per draw and a column per chain.
  template <class Matrix = Eigen::MatrixXd>
  [[nodiscard]] Matrix draws(std::size_t rung, std::string_view label) const {
    const std::size_t rungs = inverse_temperatures.size();
    detail::require(rung < rungs, "there is no rung ", rung, ": they count from 0 to ", rungs - 1);
    detail::require(keeps_draws, "no draws of the rungs were kept: set tempering's keep_every");
    const std::size_t quantity = quantities->find_scalar(label);
    const std::size_t size = quantities->size();
    Matrix found(kept.size() / (rungs * chains * size), chains);
    for (Eigen::Index chain = 0; chain < found.cols(); ++chain) {
      for (Eigen::Index row = 0; row < found.rows(); ++row)
        found(row, chain) = kept[(((((row * rungs) + rung) * chains) + chain) * size) + quantity];
    }
    return found;
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
