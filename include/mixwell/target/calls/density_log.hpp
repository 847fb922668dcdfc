// A record of a density's calls: how many, how often replayed, and where it was not a number.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/error.hpp>
#include <mixwell/core/findings.hpp>
#include <mixwell/core/names.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/simd/number.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <lane_number T>
[[nodiscard]] std::vector<double> lane_of(std::span<const T> values, std::size_t lane) {
  std::vector<double> point(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) point[i] = values[i].lane(lane);
  return point;
}

/// Whether to test, in this evaluation, that a function is pure. The cost is logarithmic in the run's length.
[[nodiscard, gnu::always_inline]] inline bool is_purity_test_due(std::uint64_t evaluation_count) {
  return std::has_single_bit(evaluation_count);
}

/// `mu = 1, tau = 2.5`
[[nodiscard, gnu::cold]] inline std::string describe_point(const names& all, std::span<const double> point,
                                                           names::range shown) {
  constexpr std::size_t listed = 20;
  std::string text;
  for (std::size_t i = shown.offset; i < shown.offset + std::min(listed, shown.size); ++i) {
    text += message(text.empty() ? "" : ", ", all.label(i), " = ", point[i]);
  }
  return shown.size > listed ? text + ", ..." : text;
}

/// `NaN in chain 3 at mu = 1, tau = 2.5`
[[nodiscard, gnu::cold]] inline std::string describe_density(double log_density, std::size_t chain,
                                                             const names& all,
                                                             std::span<const double> point) {
  const char* const infinite = log_density > 0 ? "+inf" : "-inf";
  return message(std::isnan(log_density) ? "NaN" : infinite, " in chain ", chain + 1, " at ",
                 describe_point(all, point, {0, point.size()}));
}

}  // namespace mixwell::inline MIXWELL_ABI::detail

namespace mixwell::inline MIXWELL_ABI {

struct density_log {
  /// Of the log density, or of the likelihood if there is a prior too. A call of a function of doubles is for
  /// one chain, and any other for a whole pack.
  std::uint64_t calls = 0;
  std::uint64_t evaluations = 0;  ///< of the target, each for a whole pack
  std::uint64_t replays = 0;      ///< further passes, for lanes that took different branches
  std::uint64_t faults = 0;       ///< proposals rejected for a log density of NaN or +inf
  std::string first_fault;        ///< the value, chain and point of one of them
  std::uint64_t roundings = 0;    ///< proposals that rounded onto a bound, from within a few digits of it
  std::string first_rounding;     ///< the quantity and value of one of them

  [[gnu::noinline]] density_log& operator+=(const density_log& other) {
    calls += other.calls;
    evaluations += other.evaluations;
    replays += other.replays;
    faults += other.faults;
    roundings += other.roundings;
    if (first_fault.empty()) first_fault = other.first_fault;
    if (first_rounding.empty()) first_rounding = other.first_rounding;
    return *this;
  }

  void count_passes(std::size_t passes) {
    calls += passes;
    if (passes > 1) [[unlikely]] {
      replays += passes - 1;
    }
  }

  /// Turns NaN and +inf into minus infinity, and counts them.
  template <lane_number T>
  [[nodiscard, gnu::cold, gnu::noinline]] T reject_faults(T log_density, const placement& place,
                                                          const names& all, std::span<const T> values) {
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      if (log_density.lane(lane) < infinity) continue;
      if (faults++ == 0) {
        first_fault = detail::describe_density(log_density.lane(lane), place.chain(lane), all,
                                               detail::lane_of(values, lane));
      }
      log_density.set_lane(lane, -infinity);
    }
    return log_density;
  }

  /// Called when a step on the unconstrained scale has left the range, which only rounding can make it do. If
  /// it hardly changed a value, the chain lives where doubles run out, and there is more mass beyond.
  [[gnu::cold, gnu::noinline]] void note_rounding(const double* from, const double* to, std::size_t size,
                                                  std::size_t width, const names& all) {
    for (std::size_t i = 0; i < size * width; ++i) {
      const double change = std::abs(to[i] - from[i]);
      if (!(change > 0 && change <= (1e-12 * std::abs(from[i])) + 1e-290)) continue;
      if (roundings++ == 0) first_rounding = detail::message(all.label(i / width), " = ", to[i]);
      return;
    }
  }

  [[gnu::noinline]] void report(findings& found) const {
    if (roundings * 1000 <= evaluations) return;
    found.misses_mass = true;
    found.warn("Some of the probability lies closer to ", first_rounding,
               " than a double can show, and the draws miss it. Sample the "
               "logarithm of the distance to that bound instead.");
  }

  void serialize(auto& archive) {
    // Saves of release 0.1.0 have one count, of evaluations, and lack this bit.
    constexpr std::uint64_t has_calls = std::uint64_t{1} << 63U;
    std::uint64_t flagged = evaluations | has_calls;
    archive(flagged);
    evaluations = flagged & ~has_calls;
    if ((flagged & has_calls) != 0) {
      archive(calls);
    } else {
      calls = evaluations;
    }
    archive(replays, faults, first_fault, roundings, first_rounding);
  }
};

namespace detail {

/// Leaves out of `log.calls` whatever is called in its scope, such as a prior or a supplied gradient.
class uncounted_calls {
 public:
  [[gnu::always_inline]] explicit uncounted_calls(density_log& log) : log_(&log), calls_(log.calls) {}
  uncounted_calls(const uncounted_calls&) = delete;
  uncounted_calls& operator=(const uncounted_calls&) = delete;
  [[gnu::always_inline]] ~uncounted_calls() { log_->calls = calls_; }

 private:
  density_log* log_;
  std::uint64_t calls_;
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
