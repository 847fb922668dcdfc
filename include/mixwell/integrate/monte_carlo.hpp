// Crude Monte Carlo: the mean of a function of independent draws, or of a simulation's outcomes.
#pragma once

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/integrate/integrand.hpp>
#include <mixwell/target/calls/outputs.hpp>
#include <mixwell/target/calls/random_purity_test.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// Calls `visit(index, number)` for the one number, or for each of an array or tuple.
template <class Outcome>
[[gnu::always_inline]] inline void each_outcome(const Outcome& outcome, auto visit) {
  std::size_t index = 0;
  if constexpr (tuple_like<Outcome>) {
    std::apply([&](const auto&... each) { (visit(index++, each), ...); }, outcome);
  } else {
    visit(index, outcome);
  }
}

template <class Simulate, lane_number T>
void simulate_in_lanes(const Simulate& simulate, direct_batch<T>& batch) {
  random_purity_test<T> purity_test;
  batch.fill_from([&](basic_generator<T>& random, const auto& wanted, T* out, density_log& log) {
    if (is_purity_test_due(log.evaluations)) [[unlikely]] {
      purity_test.run({"monte_carlo: the simulation", use_generator_argument}, wanted,
                      [&](const auto& visit, basic_generator<T>& own) { visit(simulate(own)); });
    }
    random.each_pass(wanted, [&](const auto& surviving) {
      each_outcome(simulate(random),
                   [&](std::size_t k, const auto& value) { out[k] = select(surviving, T(value), out[k]); });
    });
    return T(wanted);
  });
}

template <class Simulate, lane_number T>
void simulate_one_at_a_time(Simulate& simulate, generator random, direct_batch<T>& batch) {
  batch.fill_from([&](auto& /*lanes*/, const auto& wanted, T* out, density_log& /*log*/) {
    const T weights = wanted;
    for (std::size_t lane = 0; lane < T::width && weights.lane(lane) > 0; ++lane) {
      each_outcome(simulate(random),
                   [&](std::size_t k, auto value) { out[k].set_lane(lane, static_cast<double>(value)); });
    }
    return weights;
  });
}

}  // namespace detail

/// The mean of `f(x)`, labelled `value`, for x drawn from the distribution. With an `auto` argument `f` runs
/// in lanes and must be pure; with a `double` one it is called for one draw at a time.
template <class Distribution, class F>
  requires(!std::same_as<F, direct_options>)
[[nodiscard]] auto monte_carlo(const Distribution& distribution, F f, const direct_options& given = {}) {
  return detail::integrate(detail::as_drawn{}, distribution, f, given);
}

/// The mean of what `simulate(random)` returns: a number, or an array or tuple of them. It runs in lanes if
/// it takes `auto&`, and one draw at a time if it takes `generator&`.
template <class Simulate, lane_number T = detail::direct_lanes>
[[nodiscard]] auto monte_carlo(Simulate simulate, const direct_options& given = {}) {
  constexpr bool scalar = detail::takes_doubles<Simulate>;
  auto& function = detail::unwrap(simulate);
  using outcome = decltype(function(std::declval<basic_generator<std::conditional_t<scalar, double, T>>&>()));
  const auto labels = [] {
    if constexpr (detail::tuple_like<outcome>) {
      return detail::value_names<std::tuple_size_v<outcome>>();
    } else {
      return detail::value_names();
    }
  };
  detail::direct_run<T> run(detail::direct_method::crude, labels(), given, !scalar);
  return run.finish([&, seed = run.seed()](detail::direct_batch<T>& batch) {
    if constexpr (scalar) {
      detail::simulate_one_at_a_time(function, generator(seed, batch.stream()), batch);
    } else {
      detail::simulate_in_lanes(function, batch);
    }
  });
}

}  // namespace mixwell::inline MIXWELL_ABI
