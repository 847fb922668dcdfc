// Draws points from a proposal, and compares a target's density with the proposal's there.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include <mixwell/integrate/prepared.hpp>
#include <mixwell/integrate/proposal.hpp>
#include <mixwell/integrate/run.hpp>
#include <mixwell/target/view/observer.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The largest log ratio of target to proposal that rounding alone could give under this bound.
[[nodiscard]] auto envelope_ceiling(const number auto& log_bound) {
  return log_bound + 1e-9 + (1e-14 * mixwell::abs(log_bound));
}

[[noreturn]] void refuse_envelope(const auto& where, double log_ratio, double log_bound) {
  refuse(std::setprecision(12), "the envelope is too low: at ", where, " the log of target over proposal is ",
         log_ratio, ", but log_bound is ", log_bound);
}

template <continuous_target Target, class Proposal, lane_number T = direct_lanes>
class weigher {
  using mask = typename T::mask;

 public:
  /// A log ratio above a finite `log_bound` is an error.
  weigher(const Target& target, const Proposal& proposal, double log_bound = infinity)
      : evaluator_(target, direct_place),
        observer_(target),
        point_(zeroed_buffer<T, Target::space_type::extent>(target.space().size())),
        target_(&target),
        proposal_(prepared(proposal)),
        log_bound_(log_bound),
        ceiling_(std::fmin(envelope_ceiling(log_bound), std::numeric_limits<double>::max())) {}

  /// Draws a point in each lane, and returns the log of target over proposal.
  [[gnu::always_inline]] T weigh(basic_generator<T>& random, const mask& wanted, density_log& log) {
    draw_point(target_->space(), proposal_, random, point_.data());
    const T log_target = log_height(point_.data(), wanted, log);
    const T log_ratio = log_target - point_log_density(target_->space(), proposal_, point_.data());
    if (all(log_ratio <= ceiling_)) [[likely]] {
      return log_ratio;
    }
    return inspected(log_ratio, log_target, log);
  }

  /// Writes the quantities of the last points. Derived ones are worked out only in the lanes `wanted`.
  [[gnu::always_inline]] void observe(const mask& wanted, T* out) {
    observer_.moved(wanted);
    for (const T& value : observer_.observe(*target_, direct_place, evaluator_, point_)) *out++ = value;
  }

  [[nodiscard]] std::string unreached(std::uint64_t seed, std::int64_t draws) {
    density_log ignored;
    const auto height = [&](const T* point, const mask& wanted) {
      return log_height(point, wanted, ignored);
    };
    return unreached_point<T>(target_->space(), proposal_, height, seed, draws);
  }

 private:
  [[gnu::always_inline]] T log_height(const T* point, const mask& wanted, density_log& log) {
    const log_parts<T> parts = evaluator_(point, wanted & target_->space().contains(point), log);
    return Target::has_prior ? parts.prior + parts.likelihood : parts.likelihood;
  }

  [[gnu::cold, gnu::noinline]] T inspected(T log_ratio, T log_target, density_log& log) const {
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      const double ratio = log_ratio.lane(lane);
      const double height = log_target.lane(lane);
      if (ratio <= ceiling_) continue;
      const auto where = [&] { return describe_lane(target_->space().names().all, point_.data(), lane); };
      for (const T& value : point_) {
        if (std::isnan(value.lane(lane)))
          refuse("the proposal drew ", where(), ": are its parameters valid?");
      }
      if (std::isfinite(height) && !std::isfinite(ratio))
        refuse("the proposal's density is zero or NaN at its own draw ", where());
      if (ratio > log_bound_) refuse_envelope(where(), ratio, log_bound_);
      if (height != -infinity && log.faults++ == 0) log.first_fault = message("at ", where());
      log_ratio.set_lane(lane, -infinity);
    }
    return log_ratio;
  }

  typename Target::template evaluator<T> evaluator_;
  observer<Target, T> observer_;
  buffer<T, Target::space_type::extent> point_;
  const Target* target_;
  decltype(prepared(std::declval<const Proposal&>())) proposal_;
  double log_bound_, ceiling_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
