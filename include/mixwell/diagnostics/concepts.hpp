// What a diagnostic is: a policy with an accumulator for each pack of chains, and a result that merges them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>

#include <mixwell/core/names.hpp>
#include <mixwell/core/placement.hpp>
#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// What is observed in a run.
struct run_shape {
  std::shared_ptr<const names> quantities;
  std::size_t chains = 0;
  /// 0 for independent chains. Otherwise they are walkers, and number c is of ensemble c % `ensembles`.
  std::size_t ensembles = 0;

  /// For a run that goes on in another shape: chains are independent only if they were so in both.
  void follow_with(const run_shape& later) { ensembles = std::gcd(ensembles, later.ensembles); }
};

/// A kept draw in some lanes. Other lanes hold anything, NaN included, so leave them out by `select`.
template <lane_number T, class View, class Info, bool Together>
struct observation {
  /// Whether `kept` is always every reported chain of the pack.
  static constexpr bool together = Together;

  typename T::mask kept;
  std::span<const T> values;  ///< one for each quantity
  View& view;
  const Info& info;
};

template <class Diagnostic, class T>
using accumulator_for = typename Diagnostic::template accumulator<T>;

/// `accumulator<T>::observe` takes an `observation`. Results merge accumulators in the order of their chains,
/// and may be made at any time. See docs/reference.md for the optional members.
template <class Diagnostic>
concept diagnostic =
    std::copy_constructible<Diagnostic> &&
    requires(const Diagnostic& policy, const run_shape& shape, const placement& place,
             typename Diagnostic::result& result, accumulator_for<Diagnostic, lanes<1>>& accumulator) {
      accumulator_for<Diagnostic, lanes<1>>(policy, shape, place);
      requires std::constructible_from<typename Diagnostic::result, const Diagnostic&, const run_shape&>;
      result.merge(accumulator, place);
    };

/// A diagnostic that fills in R-hat and ESS, so that a run can stop by them.
template <class Diagnostic>
concept judges_convergence = requires { requires Diagnostic::judges_convergence; };

namespace detail {

/// A diagnostic whose accumulator has `begin(view, count)` and `follow(finished, view, info)`, to see every
/// transition, in warm-up too.
template <class Diagnostic>
concept follows_transitions = requires { requires Diagnostic::follows_transitions; };

/// A diagnostic that takes charge of `run`, by its static `conduct<Chains>(target, kernel, policies,
/// options)`. Before each stretch of transitions, with the chains at rest, its `between_stretches(most)`
/// returns how many may follow.
template <class Diagnostic>
concept conducts_run = requires { requires Diagnostic::conducts_run; };

/// A diagnostic whose result has the draws, though not in memory: `draws(label or index)` gives one quantity,
/// `latest(index, count)` its end, and `in_memory()` all, as a pointer to a `trace::result`.
template <class Diagnostic>
concept keeps_draws_elsewhere = requires { requires Diagnostic::keeps_draws_elsewhere; };

/// A diagnostic that adds rows of its own to the summary.
template <class Diagnostic>
concept adds_rows =
    requires(const Diagnostic& policy, const names& quantities) { policy.own_rows(quantities); };

/// A diagnostic that calls code of the user's that may not be pure.
template <class Diagnostic>
concept wants_one_thread = requires { requires !Diagnostic::thread_safe; };

/// What a diagnostic keeps for each value of each draw.
template <class Diagnostic>
inline constexpr std::size_t bytes_per_value = 0;
template <class Diagnostic>
  requires requires { Diagnostic::bytes_per_value; }
inline constexpr std::size_t bytes_per_value<Diagnostic> = Diagnostic::bytes_per_value;

/// What a diagnostic keeps for each draw of one chain.
template <class Diagnostic>
[[nodiscard]] double bytes_per_chain_draw(const Diagnostic& policy, const run_shape& shape,
                                          std::int64_t thin) {
  if constexpr (requires { policy.bytes_per_transition(shape); }) {
    return static_cast<double>(policy.bytes_per_transition(shape)) * static_cast<double>(thin);
  } else {
    return static_cast<double>(bytes_per_value<Diagnostic> * shape.quantities->size());
  }
}

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
