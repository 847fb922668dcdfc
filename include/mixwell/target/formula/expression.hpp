// A formula as the user wrote it. It only holds its operands, until a model turns it into nodes.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <mixwell/target/derived.hpp>
#include <mixwell/target/formula/algebra.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// `Rule` makes a node from a builder and the operands' nodes.
template <class Rule, class... Operands>
struct expression {
  Rule rule;
  detail::fused::bundle<Operands...> operands;

  /// A statement of a `model`. Vectors follow a distribution of scalars element by element.
  template <class Distribution>
  [[nodiscard]] statement<expression, Distribution> follows(Distribution distribution) const {
    return {*this, std::move(distribution)};
  }

  /// The same as `at(*this, index)`.
  [[nodiscard]] auto operator[](const auto& index) const { return at(*this, index); }

  explicit operator bool() const {
    static_assert(std::is_void_v<Rule>,
                  "a formula has no value yet, so it cannot decide an if: use select(condition, yes, no)");
    return false;
  }
};

namespace detail {

template <class T>
inline constexpr bool is_expression = false;
template <class Rule, class... Operands>
inline constexpr bool is_expression<expression<Rule, Operands...>> = true;
template <class Body>
inline constexpr bool is_expression<derived_quantity<Body>> = is_expression<Body> || is_parameter<Body>;

}  // namespace detail

/// A parameter, data, or anything made from them.
template <class T>
concept formula = detail::is_expression<T> || parameter_declaration<T>;

template <class... T>
concept formula_operands = (formula<T> || ...) && ((formula<T> || arithmetic<T>) && ...);

namespace detail::fused {

template <class Rule, class... Operands>
[[nodiscard, gnu::cold, gnu::noinline]] auto express(const Rule& rule, const Operands&... operands) {
  using result = expression<Rule, std::conditional_t<arithmetic<Operands>, double, Operands>...>;
  return result{rule, {{std::conditional_t<arithmetic<Operands>, double, const Operands&>(operands)}...}};
}

template <class F>
struct mapping {
  F f;
  auto operator()(builder& build, const auto&... nodes) const { return mapped(build, f, nodes...); }
};

template <class F>
[[nodiscard]] auto express_map(const F& f, const auto&... operands) {
  return express(mapping<F>{f}, operands...);
}

/// A node that takes part in a further formula.
template <class Node>
struct ready {
  Node node;
  Node operator()(builder& /*build*/) const { return node; }
};

template <class Node>
[[nodiscard]] expression<ready<Node>> symbol(const Node& node) {
  return {{node}, {}};
}

/// The node for a formula. Operands are taken from left to right, which gives the parameters their order.
[[nodiscard]] inline constant_node lower(builder& build, double value) {
  if (std::isnan(value)) build.refuse("a constant is NaN");
  return constant_node(value);
}

template <parameter_declaration Parameter>
[[nodiscard]] auto lower(builder& build, const Parameter& parameter) {
  constexpr bool varies = !std::same_as<typename Parameter::shape_type, scalar_shape>;
  return slot_node<varies>{{}, build.offset_of(parameter), parameter.size()};
}

template <class Rule, class... Operands, std::size_t... I>
[[nodiscard]] auto lower(builder& build, const expression<Rule, Operands...>& written,
                         std::index_sequence<I...> /*all*/) {
  if constexpr (requires { Rule::lowers_operands; }) {
    return written.rule(build, item<I>(written.operands)...);
  } else {
    [[maybe_unused]] const bundle<decltype(lower(build, item<I>(written.operands)))...> nodes{
        {lower(build, item<I>(written.operands))}...};
    return written.rule(build, item<I>(nodes)...);
  }
}

template <class Rule, class... Operands>
[[nodiscard, gnu::cold]] auto lower(builder& build, const expression<Rule, Operands...>& written) {
  return lower(build, written, std::index_sequence_for<Operands...>{});
}

template <formula Body>
[[nodiscard]] auto lower(builder& build, const derived_quantity<Body>& quantity) {
  return lower(build, quantity.body);
}

}  // namespace detail::fused
}  // namespace mixwell::inline MIXWELL_ABI
