// How the accumulators of several diagnostics lie side by side in one pack.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/diagnostics/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Where `Wanted` first comes among `All`, or their number if it is not there.
template <class Wanted, class... All>
inline constexpr std::size_t first_place = [] {
  constexpr std::array<bool, sizeof...(All)> same{std::is_same_v<Wanted, All>...};
  std::size_t place = 0;
  while (place < same.size() && !same[place]) ++place;
  return place;
}();

/// Stands where a diagnostic shares an earlier one's accumulator.
template <std::size_t Place>
struct borrowed {
  borrowed(const auto& /*policy*/, const run_shape& /*shape*/, const placement& /*place*/) {}
  static void observe(const auto& /*draw*/) {}
};

/// Diagnostics with the same type of accumulator share one: the first makes it, and it `serve`s the others.
template <class T, class Places, class... Diagnostics>
struct accumulator_layout;

template <class T, std::size_t... Place, class... Diagnostics>
struct accumulator_layout<T, std::index_sequence<Place...>, Diagnostics...> {
  template <class Diagnostic>
  static constexpr std::size_t owner =
      first_place<accumulator_for<Diagnostic, T>, accumulator_for<Diagnostics, T>...>;

  using type = std::tuple<
      std::conditional_t<owner<Diagnostics> == Place, accumulator_for<Diagnostics, T>, borrowed<Place>>...>;

  [[nodiscard]] static type make(const std::tuple<Diagnostics...>& policies, const run_shape& shape,
                                 const placement& place) {
    type all(std::tuple_element_t<Place, type>(std::get<Place>(policies), shape, place)...);
    (lend<Place, owner<Diagnostics>>(all, std::get<Place>(policies), shape), ...);
    return all;
  }

  [[gnu::always_inline]] static void observe(type& all, const auto& draw) {
    (std::get<Place>(all).observe(draw), ...);
  }

 private:
  template <std::size_t Borrower, std::size_t Owner>
  static void lend(type& all, const auto& policy, const run_shape& shape) {
    if constexpr (Borrower != Owner) std::get<Owner>(all).serve(policy, shape);
  }
};

/// A second diagnostic of one type, made a type of its own.
template <class Diagnostic, std::size_t Place>
struct repeated_policy : Diagnostic {
  explicit repeated_policy(Diagnostic policy) : Diagnostic(std::move(policy)) {}

  template <lane_number T>
  struct accumulator : accumulator_for<Diagnostic, T> {
    accumulator(const Diagnostic& policy, const run_shape& shape, const placement& place)
        : accumulator_for<Diagnostic, T>(policy, shape, place) {}
  };
  struct result : Diagnostic::result {
    result(const Diagnostic& policy, const run_shape& shape) : Diagnostic::result(policy, shape) {}
  };
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
