// Makes nodes out of nodes. What holds no parameter is worked out here, once, and sizes are checked.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <mixwell/target/formula/builder.hpp>
#include <mixwell/target/formula/map.hpp>
#include <mixwell/target/formula/product.hpp>
#include <mixwell/target/formula/stored.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// The number of rows that the vectors among `nodes` share, or 1.
template <class... Nodes>
[[nodiscard, gnu::cold]] std::size_t shared_size(const builder& build, const Nodes&... nodes) {
  std::size_t size = 1;
  bool found = false;
  ((size = Nodes::varies && !std::exchange(found, true) ? nodes.size : size), ...);
  for (const std::size_t own : {(Nodes::varies ? nodes.size : size)...}) {
    if (own != size) build.refuse("a vector of ", size, " elements meets one of ", own);
  }
  return size;
}

template <bool InRows, class Node>
[[nodiscard, gnu::cold]] auto operand(const Node& node) {
  if constexpr (InRows && Node::active && !Node::varies) {
    return broadcast_node<Node>{{}, node};
  } else {
    return node;
  }
}

template <class F, class... Nodes>
[[nodiscard, gnu::cold]] auto mapped(builder& build, const F& f, const Nodes&... nodes) {
  static_assert((node<Nodes> && ...), "a matrix of data can only multiply a vector: data(x) * beta");
  constexpr bool varies = (Nodes::varies || ...);
  const std::size_t size = shared_size(build, nodes...);
  if constexpr ((Nodes::active || ...)) {
    return map_node<F, decltype(operand<varies>(nodes))...>{{}, f, {{operand<varies>(nodes)}...}, size};
  } else {
    const auto in_row = [&](std::size_t row) {
      if constexpr (branching<F>) {
        return lanes<1>(f(lanes<1>(1), lanes<1>(nodes[row])...)).lane(0);
      } else {
        return lanes<1>(f(lanes<1>(nodes[row])...)).lane(0);
      }
    };
    if constexpr (varies) {
      double* const values = build.array(size);
      for (std::size_t row = 0; row < size; ++row) values[row] = in_row(row);
      return column_node{{}, values, size};
    } else {
      return constant_node(in_row(0));
    }
  }
}

template <class A, class B>
[[nodiscard, gnu::cold]] auto added(builder& build, const A& a, const B& b) {
  if constexpr (std::is_same_v<A, zero_node>) {
    return b;
  } else if constexpr (std::is_same_v<B, zero_node>) {
    return a;
  } else {
    return mapped(build, plus{}, a, b);
  }
}

/// `source` where it can be read in any order.
template <class Source>
[[nodiscard, gnu::cold]] auto in_memory(builder& build, const Source& source) {
  if constexpr (std::is_same_v<Source, slot_node<Source::varies>>) {
    return source;
  } else {
    build.needs.rows += source.size;
    return stored_node<Source>{{}, source, build.scratch(2 * source.size), source.size};
  }
}

template <class Source>
[[nodiscard, gnu::cold]] auto multiplied(builder& build, const panels& matrix, const Source& source) {
  static_assert(Source::varies, "a matrix of data can only multiply a vector: data(x) * beta");
  if (matrix.columns != source.size)
    build.refuse("a matrix of ", matrix.columns, " columns multiplies a vector of ", source.size,
                 " elements");
  if constexpr (Source::active) {
    const std::size_t registers = std::exchange(build.needs.registers, build.needs.registers + source.size);
    build.needs.rows += matrix.rows * matrix.columns / 8;
    const auto vector = in_memory(build, source);
    return product_node<std::remove_const_t<decltype(vector)>>{{}, vector, matrix, registers, matrix.rows};
  } else {
    double* const values = build.array(matrix.rows);
    for (std::size_t row = 0; row < matrix.rows; ++row) {
      for (std::size_t k = 0; k < matrix.columns; ++k) values[row] += matrix(row, k) * source[k];
    }
    return column_node{{}, values, matrix.rows};
  }
}

/// `count` elements from `first` on, or with `Varies` false the one scalar there.
template <bool Varies, class Source>
[[nodiscard, gnu::cold]] auto window(builder& build, const Source& source, std::size_t first,
                                     std::size_t count) {
  if constexpr (!Source::active && Varies) {
    return column_node{{}, source.values + first, count};
  } else if constexpr (!Source::active) {
    return constant_node(source[first]);
  } else if constexpr (std::is_same_v<Source, slot_node<true>>) {
    return slot_node<Varies>{{}, source.offset + first, count};
  } else {
    return window_node<stored_node<Source>, Varies>{{}, in_memory(build, source), first, count};
  }
}

template <class Source, class Index>
[[nodiscard, gnu::cold]] auto indexed(builder& build, const Source& source, const Index& index) {
  static_assert(Source::varies, "only a vector can be indexed");
  static_assert(!Index::active, "an index must be data: it cannot depend on a parameter");
  if (source.size > std::numeric_limits<std::uint32_t>::max()) build.refuse("an indexed vector is too long");
  auto* const positions = build.array<std::uint32_t>(index.size);
  for (std::size_t row = 0; row < index.size; ++row) {
    const double value = index[row];
    if (!(value >= 0 && value < static_cast<double>(source.size) && value == std::floor(value))) {
      build.refuse(Index::varies ? message("element ", row + 1, " of an index") : "an index", " is ", value,
                   ", but must be a whole number from 0 to ", static_cast<std::int64_t>(source.size) - 1);
    }
    positions[row] = static_cast<std::uint32_t>(value);
  }
  if constexpr (!Index::varies) {
    return window<false>(build, source, positions[0], 1);
  } else if constexpr (Source::active) {
    build.needs.gathers += index.size;
    return gather_node<decltype(in_memory(build, source))>{
        {}, in_memory(build, source), positions, index.size};
  } else {
    double* const values = build.array(index.size);
    for (std::size_t row = 0; row < index.size; ++row) values[row] = source[positions[row]];
    return column_node{{}, values, index.size};
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
