// Rejection sampling (von Neumann 1951): exact draws from under an envelope.
#pragma once

#include <cmath>
#include <string>

#include <mixwell/integrate/weigher.hpp>
#include <mixwell/target/calls/signature.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Independent draws from a target whose log density never exceeds the proposal's by more than `log_bound`.
/// Throws `std::invalid_argument` on meeting a point where it does.
template <continuous_target Target, class Proposal>
[[nodiscard]] auto rejection_sample(const Target& target, const Proposal& proposal, double log_bound,
                                    const direct_options& given = {}) {
  using detail::direct_lanes;
  using weigher = detail::weigher<Target, Proposal>;
  detail::require(std::isfinite(log_bound), "rejection_sample: log_bound must be finite, got ", log_bound);
  detail::direct_run<> run(detail::direct_method::rejection, target.observed(), given,
                           Target::called == calling::in_lanes);
  run.set_log_bound(log_bound);
  const std::string unreached = weigher(target, proposal).unreached(run.seed(), given.draws);
  detail::require(unreached.empty(), "the envelope is too low: the proposal never draws ", unreached,
                  ", where the target has mass");
  return run.finish([&](auto& batch) {
    weigher scales(target, proposal, log_bound);
    batch.fill_from([&](auto& random, const auto& wanted, direct_lanes* out, density_log& log) {
      const auto log_ratio = scales.weigh(random, wanted, log);
      const auto accepted = log_bound - log_ratio < random.exponential();
      scales.observe(accepted, out);
      return direct_lanes(accepted);
    });
  });
}

/// One such draw of a number, for use inside a simulation. In lanes it branches as an ordinary loop does.
template <class LogDensity, class Proposal, class T>
[[nodiscard]] T rejection_draw(const LogDensity& log_density, const Proposal& proposal, const auto& log_bound,
                               basic_generator<T>& random) {
  // An `auto` function never gets a raw double, whose unqualified `abs` is the integer one.
  using pack = std::conditional_t<lane_number<T>, T, lanes<1>>;
  using argument = std::conditional_t<detail::has_signature<LogDensity>, T, pack>;
  constexpr int most_rejections = 1 << 25;
  for (int tries = 0; tries < most_rejections; ++tries) {
    const T x = proposal.draw(random);
    const pack log_ratio = pack(log_density(argument(x))) - pack(proposal.log_density(x));
    if (!(log_ratio <= detail::envelope_ceiling(pack(log_bound)))) {
      // Comparing lanes stops at the first that has come this way.
      std::size_t blamed = 0;
      while (!static_cast<bool>(pack::indices() == blamed)) ++blamed;
      const std::string where = detail::message("x = ", pack(x).lane(blamed));
      detail::require(!std::isnan((log_ratio - log_bound).lane(blamed)),
                      "rejection_draw: a density or the bound is NaN at ", where);
      detail::refuse_envelope(where, log_ratio.lane(blamed), pack(log_bound).lane(blamed));
    }
    if (log_bound - log_ratio < pack(random.exponential())) return x;
  }
  detail::refuse("rejection_draw: ", most_rejections, " proposals in a row were rejected");
}

}  // namespace mixwell::inline MIXWELL_ABI
