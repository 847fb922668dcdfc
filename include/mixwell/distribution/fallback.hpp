// Replaces a term, one lane at a time, where its vectorised formula would overflow or cancel.
//
// A fallback is a function template over `fallback_number`, so it is compiled once, whatever number types
// its term is called with.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <utility>

#include <mixwell/autodiff/rules.hpp>
#include <mixwell/autodiff/strict_product.hpp>
#include <mixwell/distribution/family.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// A scalar dual number whose arithmetic is not inlined. `LookupTag` is a class of the enclosing namespace,
/// which lets argument-dependent lookup find the operators and derivative rules there.
template <class LookupTag>
struct scalar_dual {
  /// The variable, three parameters and two truncation bounds.
  static constexpr std::size_t max_argument_count = 6;

  double value;
  std::array<double, max_argument_count> partials{};

  scalar_dual(double constant = 0) : value(constant) {}  // NOLINT(google-explicit-constructor)

  /// Adds `slope` times the partials of `x`.
  [[gnu::noinline]] void add_partials(double slope, const scalar_dual& x) {
    for (std::size_t i = 0; i < max_argument_count; ++i) partials[i] += strict_product(slope, x.partials[i]);
  }
  void add_partials(double /*slope*/, double /*constant*/) {}

  /// The general rule forms a / b², which overflows or underflows long before a / b does.
  [[gnu::noinline]] friend scalar_dual operator/(const scalar_dual& a, const scalar_dual& b) {
    scalar_dual quotient = a;
    quotient.value /= b.value;
    quotient.add_partials(-quotient.value, b);
    for (double& partial : quotient.partials) partial /= b.value;
    return quotient;
  }
};

using fallback_number = scalar_dual<dependence<double, double>>;

}  // namespace detail

template <>
inline constexpr bool enable_number<detail::fallback_number> = true;

template <class... X, class... Slopes>
  requires(std::same_as<X, detail::fallback_number> || ...)
[[nodiscard]] detail::fallback_number chain(double value, const dependence<X, Slopes>&... arguments) {
  detail::fallback_number result = value;
  (result.add_partials(arguments.slope, arguments.argument), ...);
  return result;
}

namespace detail {

/// `chain`, or just `value` if no argument has derivatives.
template <plain_number T, class... X, class... Slopes>
[[nodiscard, gnu::always_inline]] inline auto attach_derivatives(
    const T& value, [[maybe_unused]] const dependence<X, Slopes>&... arguments) {
  if constexpr ((derivative_number<X> || ...)) {
    return chain(value, arguments...);
  } else {
    return value;
  }
}

struct fallback_function {
  fallback_number (*evaluate)(const fallback_number* arguments);
  std::array<bool, fallback_number::max_argument_count> is_positive;  ///< by each argument's domain

  /// Overwrites each argument with the partial derivative by it, and returns the value. A positive argument
  /// is seeded with its own value: derivatives by its logarithm stay in range where plain ones would not.
  [[nodiscard, gnu::noinline]] double differentiate(std::span<double> arguments) const {
    std::array<fallback_number, fallback_number::max_argument_count> inputs{};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      inputs[i].value = arguments[i];
      inputs[i].partials[i] = is_positive[i] && std::isnormal(arguments[i]) ? arguments[i] : 1;
    }
    const fallback_number result = evaluate(inputs.data());
    for (std::size_t i = 0; i < arguments.size(); ++i)
      arguments[i] = result.partials[i] / inputs[i].partials[i];
    return result.value;
  }
};

/// `table` holds the arguments and then a nonzero flag for the lanes to evaluate. The result holds the
/// partial derivatives and then the value, which is NaN in the other lanes.
template <plain_number T, std::size_t Size>
[[nodiscard, gnu::noinline, gnu::cold, gnu::pure]] std::array<T, Size> evaluate_fallback(
    const fallback_function& function, std::array<T, Size> table) {
  if constexpr (lane_number<T>) {
    for (std::size_t lane = 0; lane < T::width; ++lane) {
      std::array<double, Size> row{};
      for (std::size_t i = 0; i < Size; ++i) row[i] = table[i].lane(lane);
      row = evaluate_fallback(function, row);
      for (std::size_t i = 0; i < Size; ++i) table[i].set_lane(lane, row[i]);
    }
  } else {
    table.back() = table.back() != 0 ? function.differentiate({table.data(), Size - 1}) : not_a_number;
  }
  return table;
}

template <auto Function, class Domains, class Positions = std::make_index_sequence<Domains::size>>
struct fallback;

/// `Function` takes a `fallback_number` for each of `Domains`. It may return NaN to keep `ordinary`.
template <auto Function, class... Domains, std::size_t... I>
struct fallback<Function, list_of<Domains...>, std::index_sequence<I...>> {
  /// `Function(arguments...)` in the lanes of `is_extreme`, and `ordinary` in the others.
  template <class... Numbers, class Result = common_number<Numbers...>>
  [[nodiscard, gnu::always_inline]] static Result replace_lanes(const auto& is_extreme, const auto& ordinary,
                                                                const Numbers&... arguments) {
    if (any(is_extreme)) [[unlikely]] {
      using T = value_type_of<Result>;
      const auto table = evaluate_fallback<T, sizeof...(I) + 1>(
          function, {T(value_of(arguments))..., T(select(is_extreme, 1.0, 0.0))});
      return select(isnan(table.back()), Result(ordinary),
                    Result(attach_derivatives(table.back(), by(arguments, std::get<I>(table))...)));
    }
    return ordinary;
  }

 private:
  static fallback_number evaluate(const fallback_number* arguments) { return Function(arguments[I]...); }

  static constexpr fallback_function function{evaluate, {(Domains::lowest == 0)...}};
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI
