// What a formula becomes once its model is built: a tree of nodes, here its leaves.
//
// A node is a small value that says whether it `varies` by row, is `active` (reads a parameter) and `loops`
// (holds a sum over rows), and has a `size`. Its `cursor<T, Sweep>`, made from it and a frame, lives on the
// stack for one evaluation:
//   at(rows)                     gives a trace: the `value` in those rows, and what `back` needs;
//   back(rows, trace, adjoint)   passes the derivative by that value on to the children;
//   finish()                     passes on what has been summed over the rows.
// A scalar is evaluated as row 0. Forward and reverse follow each other row by row, so there is no tape.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mixwell/autodiff/strict_product.hpp>
#include <mixwell/core/on_demand.hpp>
#include <mixwell/target/calls/density_log.hpp>
#include <mixwell/target/formula/rows.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

enum class sweep : std::uint8_t {
  values,
  gradient,
  guarded,  ///< under a `select`: an adjoint of zero stays zero, even times NaN
  strict,   ///< repeats a gradient that contains NaN, with `strict_product` for every product of derivatives
};

/// The product of two derivatives in this sweep.
template <sweep Sweep, class Number>
[[nodiscard, gnu::always_inline]] inline Number multiply_derivatives(const Number& adjoint,
                                                                     const Number& slope) {
  if constexpr (Sweep == sweep::strict) {
    return strict_product(adjoint, slope);
  } else {
    return adjoint * slope;
  }
}

/// The strict sweep is rarely run, so it visits one row at a time, which takes the least time to compile.
template <sweep Sweep>
inline constexpr bool interleaves_rows = Sweep != sweep::strict;

/// The memory of one evaluation.
template <class T>
struct frame {
  const T* values;
  T* gradient;
  T* scratch;
  T* registers;  ///< for one chain: sums that are still a register wide
  const typename T::mask* wanted;
  on_demand* callers;  ///< the evaluators of the lambdas in the formula
  density_log* log;
};

template <class Node, class T, sweep Sweep>
using cursor_of = typename Node::template cursor<T, Node::active ? Sweep : sweep::values>;

template <class Number>
struct leaf_trace {
  Number value;
};

template <bool Varies, bool Active, bool Loops = false>
struct node_kind {
  static constexpr bool varies = Varies, active = Active, loops = Loops;
};

template <class Node>
concept node = requires {
  Node::varies;
  Node::active;
};

struct without_adjoint {
  [[gnu::always_inline]] static void back(const auto&... /*unused*/) {}
  [[gnu::always_inline]] static void finish() {}
};

/// Stands for an argument that is not read, or is known to be zero.
struct zero_node : node_kind<false, false> {
  static constexpr std::size_t size = 1;

  double operator[](std::size_t /*row*/) const { return 0; }

  template <class T, sweep>
  struct cursor : without_adjoint {
    [[gnu::always_inline]] cursor(const zero_node& /*node*/, const frame<T>& /*memory*/) {}
    template <class Rows>
    [[nodiscard, gnu::always_inline]] leaf_trace<typename Rows::number> at(Rows /*rows*/) const {
      return {0};
    }
  };
};

struct constant_node : node_kind<false, false> {
  static constexpr std::size_t size = 1;
  double value;

  explicit constant_node(double given) : value(given) {}
  double operator[](std::size_t /*row*/) const { return value; }

  template <class T, sweep>
  struct cursor : without_adjoint {
    double value;

    [[gnu::always_inline]] cursor(const constant_node& node, const frame<T>& /*memory*/)
        : value(node.value) {}
    template <class Rows>
    [[nodiscard, gnu::always_inline]] leaf_trace<typename Rows::number> at(Rows /*rows*/) const {
      return {value};
    }
  };
};

/// Data, or what has been worked out from data alone.
struct column_node : node_kind<true, false> {
  const double* values;
  std::size_t size;

  double operator[](std::size_t row) const { return values[row]; }

  template <class T, sweep>
  struct cursor : without_adjoint {
    const double* values;

    [[gnu::always_inline]] cursor(const column_node& node, const frame<T>& /*memory*/)
        : values(node.values) {}
    template <class Rows>
    [[nodiscard, gnu::always_inline]] leaf_trace<typename Rows::number> at(Rows rows) const {
      return {Rows::load_data(values + rows.first)};
    }
  };
};

/// Consecutive numbers in memory, with their adjoints.
template <class T, sweep Sweep>
struct memory_cursor {
  const T* values;
  T* adjoints;

  template <class Rows>
  [[nodiscard, gnu::always_inline]] leaf_trace<typename Rows::number> at(Rows rows) const {
    return {Rows::load(values + rows.first)};
  }
  template <class Rows>
  [[gnu::always_inline]] void back(Rows rows, const auto& /*trace*/, const typename Rows::number& adjoint) {
    if constexpr (Sweep != sweep::values) {
      Rows::store(Rows::load(adjoints + rows.first) + adjoint, adjoints + rows.first);
    }
  }
  [[gnu::always_inline]] static void finish() {}
};

/// A parameter, or a part of one.
template <bool Varies>
struct slot_node : node_kind<Varies, true> {
  std::size_t offset, size;

  template <class T, sweep Sweep>
  struct cursor : memory_cursor<T, Sweep> {
    [[gnu::always_inline]] cursor(const slot_node& node, const frame<T>& memory)
        : memory_cursor<T, Sweep>{memory.values + node.offset,
                                  Sweep == sweep::values ? nullptr : memory.gradient + node.offset} {}
  };
};

/// Calls `visit(rows)` for all the rows of `node`, with no loop if it is a scalar.
template <class T, bool Interleaved, class Node>
[[gnu::always_inline]] inline void for_rows_of(const Node& node, auto&& visit) {
  if constexpr (Node::varies) {
    for_rows<T, Interleaved>(0, node.size, visit);
  } else {
    visit(one_row<T>{0});
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
