// The Metropolis-adjusted Langevin algorithm (Roberts and Tweedie 1996).
#pragma once

#include <optional>

#include <mixwell/core/if_used.hpp>
#include <mixwell/kernel/hamiltonian/hamiltonian.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// One leapfrog step: from x it proposes N(x + h² S g / 2, h² S), for step size h, inverse metric S and
/// gradient g.
class mala : public detail::hamiltonian_kernel<detail::jittered_length> {
 public:
  /// Steps and metrics are on the unconstrained scale.
  struct settings {
    std::optional<double> step_size = {};
    std::optional<Eigen::MatrixXd> inverse_metric = {};  ///< a covariance, or one column for a diagonal
    double target_acceptance = 0.6;                      ///< warm-up raises it if it meets divergences
    metric_form metric = metric_form::automatic;
    bool adapt = true;                              ///< tune in warm-up, starting from the values above
    std::optional<hamiltonian_tuning> tuning = {};  ///< from `fit.tuning()`, to be used as it is
  };

  template <class = detail::if_used>
  mala() : mala(settings{}) {}
  template <class = detail::if_used>
  explicit mala(const settings& given) : hamiltonian_kernel("mala", given, 1, {}) {}
};

}  // namespace mixwell::inline MIXWELL_ABI
