// Nodes that read a vector out of order, which therefore has to lie in memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <mixwell/target/formula/node.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <bool Interleaved = true, class Node, class T>
[[gnu::always_inline]] inline void write_rows(const Node& node, const frame<T>& memory, T* to) {
  cursor_of<Node, T, sweep::values> cursor(node, memory);
  for_rows_of<T, Interleaved>(node, [&](auto rows) { rows.store(cursor.at(rows).value, to + rows.first); });
}

/// Passes an adjoint for each row of `node` back to the gradient.
template <sweep Sweep, class Node, class T>
[[gnu::always_inline]] inline void pull_rows(const Node& node, const frame<T>& memory, const T* adjoints) {
  cursor_of<Node, T, Sweep> cursor(node, memory);
  for_rows_of<T, interleaves_rows<Sweep>>(
      node, [&](auto rows) { cursor.back(rows, cursor.at(rows), rows.load(adjoints + rows.first)); });
  cursor.finish();
}

/// An expression that is written to scratch space once per evaluation, with its adjoints after it.
template <class Node>
struct stored_node : node_kind<Node::varies, true> {
  Node source;
  std::size_t offset, size;

  template <class T, sweep Sweep>
  struct cursor : memory_cursor<T, Sweep> {
    const stored_node* node;
    const frame<T>* memory;

    [[gnu::always_inline]] cursor(const stored_node& given, const frame<T>& in)
        : memory_cursor<T, Sweep>{in.scratch + given.offset, in.scratch + given.offset + given.size},
          node(&given),
          memory(&in) {
      write_rows<interleaves_rows<Sweep>>(node->source, in, in.scratch + node->offset);
      if constexpr (Sweep != sweep::values) std::fill_n(this->adjoints, node->size, T(0));
    }
    [[gnu::always_inline]] void finish() {
      if constexpr (Sweep != sweep::values) pull_rows<Sweep>(node->source, *memory, this->adjoints);
    }
  };
};

/// One element of a stored vector, or with `Varies` several in a row.
template <class Source, bool Varies>
struct window_node : node_kind<Varies, true> {
  Source source;
  std::size_t first, size;

  template <class T, sweep Sweep>
  struct cursor : memory_cursor<T, Sweep> {
    cursor_of<Source, T, Sweep> whole;

    [[gnu::always_inline]] cursor(const window_node& node, const frame<T>& memory)
        : memory_cursor<T, Sweep>{}, whole(node.source, memory) {
      this->values = whole.values + node.first;
      this->adjoints = whole.adjoints + node.first;
    }
    [[gnu::always_inline]] void finish() { whole.finish(); }
  };
};

/// Row i is element `index[i]` of a parameter or a stored vector.
template <class Source>
struct gather_node : node_kind<true, true> {
  Source source;
  const std::uint32_t* index;
  std::size_t size;

  template <class T, sweep Sweep>
  struct cursor {
    cursor_of<Source, T, Sweep> source;
    const std::uint32_t* index;

    [[gnu::always_inline]] cursor(const gather_node& node, const frame<T>& memory)
        : source(node.source, memory), index(node.index) {}

    template <class Rows>
    [[nodiscard, gnu::always_inline]] leaf_trace<typename Rows::number> at(Rows rows) const {
      return {Rows::gather(source.values, index + rows.first)};
    }
    [[gnu::always_inline]] void back(auto rows, const auto& /*trace*/, const auto& adjoint) {
      if constexpr (Sweep != sweep::values) rows.scatter(adjoint, source.adjoints, index + rows.first);
    }
    [[gnu::always_inline]] void finish() { source.finish(); }
  };
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
