// Hamiltonian Monte Carlo, with a jittered length that is learned in warm-up.
#pragma once

#include <optional>

#include <mixwell/core/if_used.hpp>
#include <mixwell/kernel/hamiltonian/hamiltonian.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// All chains of a pack take the same number of steps, so no lane waits for another.
class hmc : public detail::hamiltonian_kernel<detail::jittered_length> {
 public:
  /// Steps and metrics are on the unconstrained scale.
  struct settings {
    std::optional<double> step_size = {};
    std::optional<Eigen::MatrixXd> inverse_metric = {};  ///< a covariance, or one column for a diagonal
    std::optional<int> steps = {};   ///< of every trajectory; learned and jittered if left out
    double target_acceptance = 0.9;  ///< warm-up raises it if it meets divergences
    metric_form metric = metric_form::automatic;
    bool adapt = true;                              ///< tune in warm-up, starting from the values above
    std::optional<hamiltonian_tuning> tuning = {};  ///< from `fit.tuning()`, to be used as it is
  };

  template <class = detail::if_used>
  hmc() : hmc(settings{}) {}
  template <class = detail::if_used>
  explicit hmc(const settings& given)
      : hamiltonian_kernel("hmc", given, given.steps.value_or(0), {.learns_length = !given.steps}) {
    detail::require(given.steps.value_or(1) >= 1, "hmc: steps must be at least 1, got ",
                    given.steps.value_or(1));
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
