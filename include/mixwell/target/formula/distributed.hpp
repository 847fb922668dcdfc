// A formula under a distribution whose parameters are formulas: checks both, and makes the log density's
// node.
#pragma once

#include <cstddef>
#include <tuple>
#include <utility>

#include <mixwell/target/formula/data.hpp>
#include <mixwell/target/formula/joint.hpp>
#include <mixwell/target/formula/log_density.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::fused {

/// A scalar `node` counts once in each of the `size` rows.
template <class Node, bool Varies>
struct counted_rows {
  static constexpr bool varies = Varies;
  Node node;
  std::size_t size;
};

template <class Family, std::size_t... I>
[[nodiscard, gnu::cold]] auto rows_in(builder& build, std::index_sequence<I...> /*all*/,
                                      const auto&... operands)
  requires Family::elementwise
{
  const auto lower_at = [&](std::size_t position, const auto& operand) {
    build.role = argument_name<Family>(position);
    return lower(build, operand);
  };
  const bundle<decltype(lower(build, operands))...> nodes{{lower_at(I, operands)}...};
  build.role = nullptr;
  check_arguments<Family>(build, typename Family::arguments{}, typename Family::relations{},
                          item<I>(nodes)...);
  auto rows = rows_of(Family{}, build, item<I>(nodes)...);
  return counted_rows<decltype(rows), (decltype(lower(build, operands))::varies || ...)>{
      rows, shared_size(build, item<I>(nodes)...)};
}

template <class Family>
[[nodiscard]] auto rows_in(builder& build, auto positions, const auto&... operands)
  requires(!Family::elementwise)
{
  auto node = joint_node<Family>(build, positions, operands...);
  return counted_rows<decltype(node), false>{node, 1};
}

template <class Family, class... Parameters>
[[nodiscard, gnu::cold]] auto rows_under(builder& build, const distribution<Family, Parameters...>& given,
                                         const auto& x) {
  return std::apply(
      [&](const auto&... parameters) {
        return rows_in<Family>(build, std::make_index_sequence<1 + sizeof...(Parameters)>{}, x,
                               parameters...);
      },
      given.parameters());
}

struct rejection {
  static constexpr bool selective = true;
  [[gnu::always_inline]] auto operator()(const auto& x, const auto&... /*rows*/) const {
    return select(x > -infinity, x, -infinity);
  }
};

/// The rows one by one, with minus infinity for NaN.
template <class Node, bool Varies>
[[nodiscard]] auto rejecting(builder& build, const counted_rows<Node, Varies>& rows) {
  if constexpr (Varies && !Node::varies) {
    return mapped(build, rejection{}, rows.node, column_node{{}, build.array(rows.size), rows.size});
  } else {
    return mapped(build, rejection{}, rows.node);
  }
}

struct density_rule {
  static constexpr bool lowers_operands = true;
  auto operator()(builder& build, const auto& given, const auto& x) const {
    return rejecting(build, rows_under(build, given, x));
  }
};

}  // namespace detail::fused

/// The log density of `x`, element by element, as a formula: for terms that a statement cannot express.
template <class Family, class... Parameters>
[[nodiscard]] auto log_density(const distribution<Family, Parameters...>& given, const formula auto& x) {
  return detail::fused::express(detail::fused::density_rule{}, given, x);
}

}  // namespace mixwell::inline MIXWELL_ABI
