// The math functions on formulas, element by element.
#pragma once

#include <mixwell/simd/special_math.hpp>
#include <mixwell/target/formula/expression.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::fused {

/// A function that takes one of its arguments and ignores the other.
template <class F>
struct picking : F {
  static constexpr bool selective = true;
};
template <class F>
picking(F) -> picking<F>;

struct softplus_rule {
  auto operator()(builder& build, const auto& x) const {
    return mapped(build, log_of_exps{}, x, zero_node{});
  }
};

}  // namespace detail::fused

// clang-format off
[[nodiscard]] auto sqrt(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return sqrt(v); }, x); }
[[nodiscard]] auto cbrt(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return cbrt(v); }, x); }
[[nodiscard]] auto abs(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return abs(v); }, x); }
[[nodiscard]] auto fabs(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return fabs(v); }, x); }
[[nodiscard]] auto floor(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return floor(v); }, x); }
[[nodiscard]] auto ceil(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return ceil(v); }, x); }
[[nodiscard]] auto trunc(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return trunc(v); }, x); }
[[nodiscard]] auto round(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return round(v); }, x); }
[[nodiscard]] auto exp(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return exp(v); }, x); }
[[nodiscard]] auto exp2(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return exp2(v); }, x); }
[[nodiscard]] auto expm1(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return expm1(v); }, x); }
[[nodiscard]] auto log(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return log(v); }, x); }
[[nodiscard]] auto log2(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return log2(v); }, x); }
[[nodiscard]] auto log10(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return log10(v); }, x); }
[[nodiscard]] auto log1p(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return log1p(v); }, x); }
[[nodiscard]] auto inv_logit(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return inv_logit(v); }, x); }
[[nodiscard]] auto logit(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return logit(v); }, x); }
[[nodiscard]] auto sin(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return sin(v); }, x); }
[[nodiscard]] auto cos(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return cos(v); }, x); }
[[nodiscard]] auto tan(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return tan(v); }, x); }
[[nodiscard]] auto asin(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return asin(v); }, x); }
[[nodiscard]] auto acos(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return acos(v); }, x); }
[[nodiscard]] auto atan(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return atan(v); }, x); }
[[nodiscard]] auto sinh(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return sinh(v); }, x); }
[[nodiscard]] auto cosh(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return cosh(v); }, x); }
[[nodiscard]] auto tanh(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return tanh(v); }, x); }
[[nodiscard]] auto asinh(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return asinh(v); }, x); }
[[nodiscard]] auto acosh(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return acosh(v); }, x); }
[[nodiscard]] auto atanh(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return atanh(v); }, x); }
[[nodiscard]] auto erf(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return erf(v); }, x); }
[[nodiscard]] auto erfc(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return erfc(v); }, x); }
[[nodiscard]] auto lgamma(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return lgamma(v); }, x); }
[[nodiscard]] auto tgamma(const formula auto& x) { return detail::fused::express_map([](const auto& v) { return tgamma(v); }, x); }
[[nodiscard]] auto square(const formula auto& x) { return detail::fused::express_map(detail::fused::squared{}, x); }
[[nodiscard]] auto log1p_exp(const formula auto& x) { return detail::fused::express(detail::fused::softplus_rule{}, x); }

template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto atan2(const A& a, const B& b) { return detail::fused::express_map([](const auto& x, const auto& y) { return atan2(x, y); }, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto hypot(const A& a, const B& b) { return detail::fused::express_map([](const auto& x, const auto& y) { return hypot(x, y); }, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto max(const A& a, const B& b) { return detail::fused::express_map(detail::fused::picking{[](const auto& x, const auto& y) { return max(x, y); }}, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto min(const A& a, const B& b) { return detail::fused::express_map(detail::fused::picking{[](const auto& x, const auto& y) { return min(x, y); }}, a, b); }
template <class A, class B> requires formula_operands<A, B> [[nodiscard]] auto log_sum_exp(const A& a, const B& b) { return detail::fused::express_map(detail::fused::log_of_exps{}, a, b); }
// clang-format on

/// A whole exponent, such as 2 but not 2.0, takes only multiplications.
template <class Base, class Exponent>
  requires formula_operands<Base, Exponent>
[[nodiscard]] auto pow(const Base& base, const Exponent& exponent) {
  if constexpr (arithmetic<Exponent>) {
    return detail::fused::express_map([exponent](const auto& x) { return pow(x, exponent); }, base);
  } else {
    return detail::fused::express_map([](const auto& x, const auto& y) { return pow(x, y); }, base, exponent);
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
