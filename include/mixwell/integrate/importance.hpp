// Importance sampling: draws from a proposal, each weighted by the target's density over the proposal's.
#pragma once

#include <string>

#include <mixwell/integrate/integrand.hpp>
#include <mixwell/integrate/weigher.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The means of a target's parameters and derived quantities, and its normalising constant. The proposal is
/// on the declared scale: one distribution for all the parameters, or a tuple with one for each.
template <continuous_target Target, class Proposal>
[[nodiscard]] auto importance_sample(const Target& target, const Proposal& proposal,
                                     const direct_options& given = {}) {
  using weigher = detail::weigher<Target, Proposal>;
  detail::direct_run<> run(detail::direct_method::importance, target.observed(), given,
                           Target::called == calling::in_lanes);
  const std::string unreached = weigher(target, proposal).unreached(run.seed(), given.draws);
  if (!unreached.empty())
    run.warn("The proposal never draws ", unreached,
             ", where the target has mass: the estimates are biased.");
  return run.finish([&](auto& batch) {
    weigher scales(target, proposal);
    batch.fill_from([&](auto& random, const auto& wanted, detail::direct_lanes* out, density_log& log) {
      const auto log_weight = scales.weigh(random, wanted, log);
      scales.observe(log_weight > -infinity, out);
      return log_weight;
    });
  });
}

/// What `monte_carlo(distribution, f)` estimates, from draws of the proposal instead, by plain weighting. The
/// proposal need only cover the points where `f` is not zero.
template <class Distribution, class Proposal, class F>
  requires(!continuous_target<Distribution>)
[[nodiscard]] auto importance_sample(const Distribution& distribution, const Proposal& proposal, F f,
                                     const direct_options& given = {}) {
  return detail::integrate(detail::prepared(distribution), detail::prepared(proposal), f, given);
}

}  // namespace mixwell::inline MIXWELL_ABI
