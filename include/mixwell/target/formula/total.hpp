// The sum of a node's rows, with as little as possible left inside the loop.
#pragma once

#include <cstddef>
#include <numeric>
#include <type_traits>

#include <mixwell/target/formula/least_squares.hpp>
#include <mixwell/target/formula/log_sum.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <class Node>
[[nodiscard, gnu::cold]] const auto& unbroadcast(const Node& node) {
  if constexpr (requires { node.scalar; }) {
    return node.scalar;
  } else {
    return node;
  }
}

template <class Node>
inline constexpr bool scaled = false;
template <class A, class B>
inline constexpr bool scaled<map_node<times, A, B>> = A::varies != B::varies;

/// The scalar factor of a `scaled` node, or with `Rows` the other.
template <bool Rows, class A, class B>
[[nodiscard, gnu::cold]] const auto& factor(const map_node<times, A, B>& node) {
  return unbroadcast(item<A::varies == Rows ? 0 : 1>(node.children));
}

template <bool Squares = false, class Node>
[[nodiscard, gnu::cold]] sum_node<Node, Squares> looped(builder& build, const Node& node) {
  build.needs.rows += node.size;
  ++build.needs.loops;
  return {{}, node};
}

/// The sum over `size` rows, in each of which a scalar counts once.
template <class Node>
[[nodiscard, gnu::cold]] auto total(builder& build, const Node& node, std::size_t size) {
  if constexpr (std::is_same_v<Node, zero_node>) {
    return node;
  } else if constexpr (!Node::varies) {
    return mapped(build, times{}, constant_node(static_cast<double>(size)), unbroadcast(node));
  } else if constexpr (!Node::active) {
    return constant_node(std::accumulate(node.values, node.values + size, 0.0));
  } else {
    return looped(build, node);
  }
}

template <class A, class B>
  requires(A::varies != B::varies || (A::varies && A::active != B::active))
[[nodiscard, gnu::cold]] auto total(builder& build, const map_node<plus, A, B>& node, std::size_t size) {
  return added(build, total(build, item<0>(node.children), size), total(build, item<1>(node.children), size));
}

template <class A, class B>
  requires(A::varies != B::varies)
[[nodiscard, gnu::cold]] auto total(builder& build, const map_node<times, A, B>& node, std::size_t size) {
  return mapped(build, times{}, factor<false>(node), total(build, factor<true>(node), size));
}

template <class A>
  requires A::varies
[[nodiscard, gnu::cold]] auto total(builder& build, const map_node<squared, A>& node, std::size_t size) {
  const A& root = item<0>(node.children);
  if constexpr (scaled<A>) {
    return mapped(build, times{}, mapped(build, squared{}, factor<false>(root)),
                  total(build, mapped(build, squared{}, factor<true>(root)), size));
  } else if constexpr (affine<A>) {
    ++build.needs.loops;
    return least_squares(build, root);
  } else {
    return looped<true>(build, root);
  }
}

template <class A, class B>
  requires(A::varies || B::varies)
[[nodiscard, gnu::cold]] log_sum_node<A, B> total(builder& build, const map_node<log_of_exps, A, B>& node,
                                                  std::size_t /*size*/) {
  return {{}, looped(build, node).terms};
}

/// The sum of a vector, or a scalar as it is.
template <class Node>
[[nodiscard, gnu::cold]] auto total(builder& build, const Node& node) {
  if constexpr (Node::varies) {
    return total(build, node, node.size);
  } else {
    return node;
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
