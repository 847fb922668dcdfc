// The user's own functions inside a formula.
#pragma once

#include <concepts>
#include <type_traits>

#include <mixwell/simd/replay.hpp>
#include <mixwell/target/formula/call.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::fused {

/// Gives `f` numbers of one type, and follows its branches.
template <class F>
struct row_function {
  static constexpr bool branching = true;
  F f;

  template <class Wanted, class... Numbers>
  auto operator()(const Wanted& wanted, const Numbers&... arguments) const {
    using T = std::common_type_t<Numbers...>;
    T result = 0;
    each_pass(wanted != 0, [&](const auto& surviving) {
      const T value = f(T(arguments)...);
      result = select(surviving, value, result);
    });
    return result;
  }

  template <lane_number T, std::same_as<T>... Numbers>
  [[gnu::cold, gnu::noinline]] void test_purity(T active, Numbers... arguments) const {
    const function_description description{"the function passed to mixwell::each", use_noisy_density};
    require_pure<T>(description, active != 0, [&](const auto& visit) { visit(f(T(arguments)...)); });
  }
};

/// It takes its operands as they are written, because a parameter's shape is not in its node.
template <class F>
struct call_rule {
  static constexpr bool lowers_operands = true;
  F f;

  auto operator()(builder& build, const auto&... operands) const {
    return called(build, f, arguments_for(build, operands...));
  }
};

}  // namespace detail::fused

/// `f(operands...)` element by element. `f` takes an `auto` number for each operand, and must be pure.
template <class F, class... Operands>
  requires formula_operands<Operands...>
[[nodiscard]] auto each(F f, const Operands&... operands) {
  static_assert(!detail::takes_doubles<F>, "a function inside a formula must have auto arguments");
  return detail::fused::express_map(detail::fused::row_function<F>{f}, operands...);
}

/// The number `f(operands...)`. They arrive whole, as in a lambda target, and `f` must be pure.
template <class F, class... Operands>
  requires formula_operands<Operands...>
[[nodiscard]] auto call(F f, const Operands&... operands) {
  static_assert(!detail::takes_doubles<F>, "a function inside a formula must have auto arguments");
  return detail::fused::express(detail::fused::call_rule<F>{f}, operands...);
}

}  // namespace mixwell::inline MIXWELL_ABI
