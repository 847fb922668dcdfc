// Rows that are linear in a few unknowns, with coefficients from data: which nodes are, and their design.
//
// The unknowns are whatever is fixed before the loop: scalars, and the vectors that are indexed or
// multiplied by a matrix. They may be any function of the parameters.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include <mixwell/target/formula/map.hpp>
#include <mixwell/target/formula/product.hpp>
#include <mixwell/target/formula/stored.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <class Node>
inline constexpr bool affine = !Node::active;
template <class Scalar>
inline constexpr bool affine<broadcast_node<Scalar>> = true;
template <class Source>
inline constexpr bool affine<gather_node<Source>> = true;
template <class Source>
inline constexpr bool affine<product_node<Source>> = true;
template <class A, class B>
inline constexpr bool affine<map_node<plus, A, B>> = affine<A> && affine<B>;
template <class A, class B>
inline constexpr bool affine<map_node<minus, A, B>> = affine<A> && affine<B>;
template <class A, class B>
inline constexpr bool affine<map_node<times, A, B>> = affine<A> && affine<B> && !(A::active && B::active);

/// Calls `visit(unknown, whether it is indexed)` for each, from left to right.
template <class Node>
[[gnu::always_inline]] inline void for_unknowns(const Node& node, auto&& visit) {
  if constexpr (requires { node.children; }) {
    for_unknowns(item<0>(node.children), visit);
    for_unknowns(item<1>(node.children), visit);
  } else if constexpr (requires { node.scalar; }) {
    visit(node.scalar, false);
  } else if constexpr (Node::active) {
    visit(node.source, requires { node.index; });
  }
}

/// Lays the unknowns end to end as they are met, but for the longest indexed vector, which goes last.
struct unknowns_layout {
  std::size_t dense = 0, groups = 0;
  std::size_t next = 0;
  bool groups_placed = false;

  [[nodiscard, gnu::always_inline]] std::size_t place(std::size_t size, bool indexed) {
    if (indexed && size == groups && !std::exchange(groups_placed, true)) return dense;
    return std::exchange(next, next + size);
  }
};

/// One row of the design, as `triangle` takes it.
struct design_row {
  std::size_t row;
  unknowns_layout layout;
  std::span<double> entries;
  std::size_t group = 0;

  template <class Node>
  void add(const Node& node, double weight) {
    if constexpr (!Node::active) {
      entries.back() += weight * node[row];
    } else if constexpr (requires { node.scalar; }) {
      entries[1 + layout.place(1, false)] = weight;
    } else if constexpr (requires { node.index; }) {
      const std::size_t first = layout.place(node.source.size, true);
      if (first == layout.dense) group = node.index[row];
      entries[first == layout.dense ? 0 : 1 + first + node.index[row]] = weight;
    } else {
      const std::size_t first = layout.place(node.source.size, false);
      for (std::size_t k = 0; k < node.source.size; ++k)
        entries[1 + first + k] = weight * node.matrix(row, k);
    }
  }

  template <class F, class A, class B>
  void add(const map_node<F, A, B>& node, double weight) {
    const A& a = item<0>(node.children);
    const B& b = item<1>(node.children);
    if constexpr (!std::is_same_v<F, times>) {
      add(a, weight);
      add(b, std::is_same_v<F, plus> ? weight : -weight);
    } else if constexpr (A::active) {
      add(a, weight * b[row]);
    } else {
      add(b, weight * a[row]);
    }
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
