// Arithmetic, comparisons and `select` on formulas. Vectors go element by element, and scalars serve all.
#pragma once

#include <type_traits>

#include <mixwell/target/formula/expression.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::fused {

struct product_rule {
  auto operator()(builder& build, const auto& a, const auto& b) const { return mapped(build, times{}, a, b); }
  auto operator()(builder& build, const panels& a, const auto& b) const { return multiplied(build, a, b); }
};

struct reciprocal {
  [[gnu::always_inline]] auto operator()(const auto& x) const { return 1 / x; }
};

/// A divisor that is known sooner than the dividend is inverted once.
struct quotient_rule {
  template <class A, class B>
  auto operator()(builder& build, const A& a, const B& b) const {
    if constexpr ((A::active && !B::active) || (B::active && !B::varies && (A::varies || A::loops))) {
      return mapped(build, times{}, a, mapped(build, reciprocal{}, b));
    } else {
      return mapped(build, quotient{}, a, b);
    }
  }
};

/// A truth is the number 0 or 1.
template <class Test>
struct stepping : Test {
  static constexpr bool stepwise = true;
};

template <class Test>
[[nodiscard]] auto express_truth(const Test& test, const auto&... operands) {
  return express_map(stepping<Test>{test}, operands...);
}

struct choice {
  static constexpr bool selective = true;
  [[gnu::always_inline]] auto operator()(const auto& condition, const auto& yes, const auto& no) const {
    return select(condition != 0, yes, no);
  }
};

}  // namespace detail::fused

// clang-format off
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator+(const A& a, const B& b) { return detail::fused::express_map(detail::fused::plus{}, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator-(const A& a, const B& b) { return detail::fused::express_map(detail::fused::minus{}, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator*(const A& a, const B& b) { return detail::fused::express(detail::fused::product_rule{}, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator/(const A& a, const B& b) { return detail::fused::express(detail::fused::quotient_rule{}, a, b); }
[[nodiscard]] auto operator+(const formula auto& x) { return x; }
[[nodiscard]] auto operator-(const formula auto& x) { return -1 * x; }

// A comparison is 1 where it holds and 0 elsewhere. Join them with &, | and !.
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator<(const A& a, const B& b) { return detail::fused::express_truth([](const auto& x, const auto& y) { return x < y; }, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator<=(const A& a, const B& b) { return detail::fused::express_truth([](const auto& x, const auto& y) { return x <= y; }, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator>(const A& a, const B& b) { return detail::fused::express_truth([](const auto& x, const auto& y) { return x > y; }, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator>=(const A& a, const B& b) { return detail::fused::express_truth([](const auto& x, const auto& y) { return x >= y; }, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator==(const A& a, const B& b) { return detail::fused::express_truth([](const auto& x, const auto& y) { return x == y; }, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto operator!=(const A& a, const B& b) { return detail::fused::express_truth([](const auto& x, const auto& y) { return x != y; }, a, b); }
[[nodiscard]] auto operator&(const formula auto& a, const formula auto& b) { return (a != 0) * (b != 0); }
[[nodiscard]] auto operator|(const formula auto& a, const formula auto& b) { return (a != 0) + (b != 0) != 0; }
[[nodiscard]] auto operator!(const formula auto& x) { return x == 0; }
// clang-format on

template <class A, class B>
  requires formula_operands<A, B>
auto operator^(const A& a, const B& /*b*/) {
  static_assert(std::is_void_v<A>, "^ is not a power in C++: write pow(x, 2)");
  return a;
}

/// `yes` where `condition` is not 0, `no` elsewhere. The side not taken may be NaN: it reaches neither the
/// value nor the gradient.
template <formula Condition, class Yes, class No>
  requires formula_operands<Condition, Yes, No>
[[nodiscard]] auto select(const Condition& condition, const Yes& yes, const No& no) {
  return detail::fused::express_map(detail::fused::choice{}, condition, yes, no);
}

}  // namespace mixwell::inline MIXWELL_ABI
