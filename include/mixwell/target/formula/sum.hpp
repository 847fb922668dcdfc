// Sums over rows, and how a density and its gradient come from one pass over them.
#pragma once

#include <cstddef>
#include <type_traits>

#include <mixwell/target/formula/map.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// A node that is one number from a loop. In place of a cursor it has `weighted<Sweep>(frame, weight)`, which
/// returns that number and adds `weight` times its derivatives to the gradient.
struct reduction : node_kind<false, true, true> {
  static constexpr std::size_t size = 1;

  // Where the adjoint depends on the value, as in `log(sum(x))`, the loop runs twice.
  template <class Node, class T, sweep Sweep>
  struct two_passes {
    const Node* node;
    const frame<T>* memory;

    [[gnu::always_inline]] two_passes(const Node& given, const frame<T>& in) : node(&given), memory(&in) {}
    [[nodiscard, gnu::always_inline]] leaf_trace<T> at(one_row<T> /*row*/) const {
      return {node->template weighted<sweep::values>(*memory, T(0))};
    }
    [[gnu::always_inline]] void back(one_row<T> /*row*/, const auto& /*trace*/, const T& adjoint) {
      if constexpr (Sweep != sweep::values) (void)node->template weighted<Sweep>(*memory, adjoint);
    }
    [[gnu::always_inline]] static void finish() {}
  };
};

/// The sum of the rows, or with `Squares` of their squares, whose slopes' factor 2 then goes into the weight.
template <class Terms, bool Squares = false>
struct sum_node : reduction {
  Terms terms;

  template <class T, sweep Sweep>
  using cursor = two_passes<sum_node, T, Sweep>;

  template <sweep Sweep, class T>
  [[nodiscard, gnu::always_inline]] T weighted(const frame<T>& memory, const T& weight) const {
    pass<T, Sweep> each{{terms, memory}, Squares ? 2 * weight : weight, {}};
    for_rows<T, interleaves_rows<Sweep>>(0, terms.size, each);
    each.terms.finish();
    return each.sum.total();
  }

 private:
  template <class T, sweep Sweep>
  struct pass {
    cursor_of<Terms, T, Sweep> terms;
    T weight;
    row_sum<T> sum;

    [[gnu::always_inline]] void operator()(auto rows) {
      auto trace = terms.at(rows);
      if constexpr (Squares) {
        sum.add(rows, trace.value * trace.value);
        terms.back(rows, trace, chained<Sweep>(rows.spread(weight), trace.value));
      } else {
        sum.add(rows, trace.value);
        terms.back(rows, trace, rows.spread(weight));
      }
    }
  };
};

/// The value of a scalar node, whose derivatives times `weight` are added to the gradient. The weight is
/// handed down through sums, differences and products, so that the loops below them run once.
template <sweep Sweep, class T, class Node>
[[nodiscard, gnu::always_inline]] inline T weighted(const Node& node, const frame<T>& memory,
                                                    const T& weight) {
  if constexpr (std::is_base_of_v<reduction, Node>) {
    return node.template weighted<Sweep>(memory, weight);
  } else {
    cursor_of<Node, T, Sweep> cursor(node, memory);
    auto trace = cursor.at(one_row<T>{0});
    cursor.back(one_row<T>{0}, trace, weight);
    cursor.finish();
    return trace.value;
  }
}

template <sweep Sweep, class T, class F, class A, class B>
  requires(Sweep != sweep::values && (A::loops || B::loops) &&
           (std::is_same_v<F, plus> || std::is_same_v<F, minus> || std::is_same_v<F, times>))
[[nodiscard, gnu::always_inline]] inline T weighted(const map_node<F, A, B>& node, const frame<T>& memory,
                                                    const T& weight) {
  if constexpr (std::is_same_v<F, times>) {
    constexpr std::size_t looping = B::loops ? 1 : 0;
    cursor_of<std::conditional_t<B::loops, A, B>, T, Sweep> factor(item<1 - looping>(node.children), memory);
    auto trace = factor.at(one_row<T>{0});
    const T other = weighted<Sweep>(item<looping>(node.children), memory,
                                    multiply_derivatives<Sweep>(weight, trace.value));
    factor.back(one_row<T>{0}, trace, multiply_derivatives<Sweep>(weight, other));
    factor.finish();
    return trace.value * other;
  } else {
    const T first = weighted<Sweep>(item<0>(node.children), memory, weight);
    return node.f(
        first, weighted<Sweep>(item<1>(node.children), memory, std::is_same_v<F, plus> ? weight : -weight));
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
