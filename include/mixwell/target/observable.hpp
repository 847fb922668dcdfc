// What can be said of a state of the user's own: its observables, its energy and its temperature.
#pragma once

#include <string>
#include <utility>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// A number worked out from the state, under the name that the diagnostics give it.
template <class F>
struct observable {
  std::string name;
  F function;

  observable(std::string given_name, F given) : name(std::move(given_name)), function(std::move(given)) {}
};

/// The observable "energy". It is kept up to date from the changes that moves report; `function` is called to
/// start that sum and, now and then, to check it.
template <class F>
struct total_energy {
  F function;

  explicit total_energy(F given) : function(std::move(given)) {}
};

/// A state has weight exp(-`value` × energy).
struct inverse_temperature {
  double value = 1;

  inverse_temperature() = default;
  explicit inverse_temperature(double given) : value(given) {}
};

namespace detail {

template <class Part>
inline constexpr bool is_observable = false;
template <class F>
inline constexpr bool is_observable<observable<F>> = true;

template <class Part>
inline constexpr bool is_total_energy = false;
template <class F>
inline constexpr bool is_total_energy<total_energy<F>> = true;

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
