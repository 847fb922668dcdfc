// The no-U-turn sampler.
#pragma once

#include <optional>

#include <mixwell/core/if_used.hpp>
#include <mixwell/kernel/hamiltonian/hamiltonian.hpp>
#include <mixwell/kernel/hamiltonian/tree.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Each trajectory doubles until it turns back, so its length suits the place where it is.
class nuts : public detail::hamiltonian_kernel<detail::doubling_tree> {
 public:
  /// Steps and metrics are on the unconstrained scale.
  struct settings {
    std::optional<double> step_size = {};
    std::optional<Eigen::MatrixXd> inverse_metric = {};  ///< a covariance, or one column for a diagonal
    int max_depth = 10;                                  ///< doublings of a trajectory
    double target_acceptance = 0.8;                      ///< warm-up raises it if it meets divergences
    metric_form metric = metric_form::automatic;
    bool adapt = true;                              ///< tune in warm-up, starting from the values above
    std::optional<hamiltonian_tuning> tuning = {};  ///< from `fit.tuning()`, to be used as it is
  };

  template <class = detail::if_used>
  nuts() : nuts(settings{}) {}
  template <class = detail::if_used>
  explicit nuts(const settings& given)
      // Three of the longest steps just make a U-turn.
      : hamiltonian_kernel("nuts", given, given.max_depth, {.longest_step = 1.1}) {
    detail::require(given.max_depth >= 1, "nuts: max_depth must be at least 1, got ", given.max_depth);
    detail::require(given.max_depth <= 30, "nuts: max_depth must be at most 30, got ", given.max_depth);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
