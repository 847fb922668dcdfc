// The transition matrix of a Metropolis-Hastings chain (Hastings 1970).
#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include <mixwell/finite/chain.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Proposes j from i with probability Q(i, j), dense or sparse, and accepts with min(1, wⱼ Qⱼᵢ / (wᵢ Qᵢⱼ)).
/// The diagonal takes the rejected mass. From a state of weight zero every proposal is accepted.
template <class Matrix, class Real = double>
[[nodiscard]] basic_finite_chain<Real> metropolis_hastings_chain(
    const Eigen::EigenBase<Matrix>& proposal, const std::type_identity_t<vector<Real>>& weights) {
  const detail::transition_graph<Real> proposed(proposal.derived().eval(), "the proposal matrix");
  detail::require_weights(weights, proposed.size(), "the vector of weights");
  detail::transition_graph<Real> moves(proposed.size());
  moves.stay = proposed.stay;
  for (Eigen::Index i = 0; i < moves.size(); ++i) {
    for (const auto& [j, out, in] : proposed.links(i)) {
      const double backward = in > 0 ? weights[j] / weights[i] * in : 0;
      const double accepted = weights[i] == 0 ? out : std::fmin(out, backward);
      moves.add(i, j, accepted);
      moves.add(i, i, out - accepted);
    }
  }
  moves.tidy();
  return basic_finite_chain<Real>(std::move(moves));
}

}  // namespace mixwell::inline MIXWELL_ABI
