// The node that applies a function row by row, and the one that lets a scalar take part in that.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <mixwell/autodiff/dual.hpp>
#include <mixwell/target/formula/bundle.hpp>
#include <mixwell/target/formula/node.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// A scalar in every row: worked out before the loop, and its adjoint passed on after it.
template <class Scalar>
struct broadcast_node : node_kind<false, true, Scalar::loops> {
  static constexpr std::size_t size = 1;
  Scalar scalar;

  template <class T, sweep Sweep>
  struct cursor {
    cursor_of<Scalar, T, Sweep> scalar;
    decltype(scalar.at(one_row<T>{})) trace;
    row_sum<T> adjoints;

    [[gnu::always_inline]] cursor(const broadcast_node& node, const frame<T>& memory)
        : scalar(node.scalar, memory), trace(scalar.at(one_row<T>{0})) {}

    template <class Rows>
    [[nodiscard, gnu::always_inline]] leaf_trace<typename Rows::number> at(Rows /*rows*/) const {
      return {Rows::spread(trace.value)};
    }
    [[gnu::always_inline]] void back(auto rows, const auto& /*trace*/, const auto& adjoint) {
      if constexpr (Sweep != sweep::values) adjoints.add(rows, adjoint);
    }
    [[gnu::always_inline]] void finish() {
      if constexpr (Sweep != sweep::values) {
        scalar.back(one_row<T>{0}, trace, adjoints.total());
        scalar.finish();
      }
    }
  };
};

// What a function may declare about itself.

/// It is constant in pieces, so nothing passes back through it.
template <class F>
concept stepwise = requires { requires F::stepwise; };
/// It ignores some arguments in some lanes, where they may be NaN.
template <class F>
concept selective = requires { requires F::selective; };
/// It is the user's code, and first takes a number that is 1 in the lanes that are wanted. Its
/// `test_purity` takes the same arguments without derivatives.
template <class F>
concept branching = requires { requires F::branching; };

struct quotient {
  [[gnu::always_inline]] auto operator()(const auto& a, const auto& b) const { return a / b; }
};

template <sweep Sweep, class Number>
[[nodiscard, gnu::always_inline]] inline Number chained(const Number& adjoint, const Number& slope) {
  if constexpr (Sweep == sweep::guarded) {
    return select(adjoint == 0, 0, adjoint * slope);
  } else {
    return multiply_derivatives<Sweep>(adjoint, slope);
  }
}

// Traces are made in place and are never const: GCC keeps a large aggregate in registers only then.
template <class Number, class Traces, std::size_t Count>
struct map_trace {
  Traces children;
  Number value = {};
  std::array<Number, Count> partials = {};
};

template <class F, class T, sweep Sweep, class Indices, class... Children>
class map_cursor;

template <class F, class T, sweep Sweep, std::size_t... I, class... Children>
class map_cursor<F, T, Sweep, std::index_sequence<I...>, Children...> {
  static constexpr bool differentiates = Sweep != sweep::values && !stepwise<F>;
  static constexpr sweep passed_on = selective<F> && Sweep != sweep::strict ? sweep::guarded : Sweep;
  static constexpr sweep below = differentiates ? passed_on : sweep::values;
  static constexpr bool is_quotient = differentiates && std::is_same_v<F, quotient>;
  // Of a quotient, `back` needs only the partial by the dividend.
  static constexpr argument_set active =
      (is_quotient ? 1 : ((argument_set{differentiates && Children::active} << I) | ...)) |
      (Sweep == sweep::strict ? 0 : ieee_products);

 public:
  [[gnu::always_inline]] map_cursor(const auto& node, const frame<T>& memory)
      : children_{{{item<I>(node.children), memory}}...},
        f_(&node.f),
        wanted_(memory.wanted),
        tests_purity_(branching<F> && is_purity_test_due(memory.log->evaluations)) {}

  template <class Rows>
  [[nodiscard, gnu::always_inline]] auto at(Rows rows) const {
    using number = typename Rows::number;
    using traces = bundle<decltype(item<I>(children_).at(rows))...>;
    map_trace<number, traces, differentiates ? sizeof...(I) : 0> trace{{{item<I>(children_).at(rows)}...}};
    auto result = apply<Rows>(seeded<active, I>(item<I>(trace.children).value)...);
    if constexpr (is_dual<decltype(result)>) {
      trace.value = result.value;
      ((std::get<I>(trace.partials) = result.template partial<I>()), ...);
    } else {
      trace.value = result;
    }
    return trace;
  }

  [[gnu::always_inline]] void back(auto rows, const auto& trace, const auto& adjoint) {
    if constexpr (is_quotient) {
      // The partial by the divisor is applied as two factors. Their product underflows in 1 / (1 + exp(400)),
      // although the derivative of its logarithm is -1.
      const auto by_dividend = chained<Sweep>(adjoint, trace.partials[0]);
      item<0>(children_).back(rows, item<0>(trace.children), by_dividend);
      item<1>(children_).back(rows, item<1>(trace.children), chained<Sweep>(by_dividend, -trace.value));
    } else if constexpr (differentiates) {
      (item<I>(children_).back(rows, item<I>(trace.children),
                               chained<Sweep>(adjoint, std::get<I>(trace.partials))),
       ...);
    }
  }

  [[gnu::always_inline]] void finish() { (item<I>(children_).finish(), ...); }

 private:
  template <class Rows>
  [[nodiscard, gnu::always_inline]] auto apply(const auto&... values) const {
    if constexpr (branching<F>) {
      if (tests_purity_) [[unlikely]] {
        f_->test_purity(Rows::spread(*wanted_), value_of(values)...);
      }
      return (*f_)(Rows::spread(*wanted_), values...);
    } else {
      return (*f_)(values...);
    }
  }

  bundle<cursor_of<Children, T, below>...> children_;
  const F* f_;
  const typename T::mask* wanted_;
  bool tests_purity_;
};

/// `f` of the children's values. Its partial derivatives come from calling it with duals.
template <class F, class... Children>
struct map_node : node_kind<(Children::varies || ...), true, (Children::loops || ...)> {
  F f;
  bundle<Children...> children;
  std::size_t size;

  template <class T, sweep Sweep>
  using cursor = map_cursor<F, T, Sweep, std::index_sequence_for<Children...>, Children...>;
};

// The functions that the rules of algebra recognise.

struct plus {
  [[gnu::always_inline]] auto operator()(const auto& a, const auto& b) const { return a + b; }
};
struct minus {
  [[gnu::always_inline]] auto operator()(const auto& a, const auto& b) const { return a - b; }
};
struct times {
  [[gnu::always_inline]] auto operator()(const auto& a, const auto& b) const { return a * b; }
};
struct squared {
  [[gnu::always_inline]] auto operator()(const auto& x) const { return square(x); }
};
struct log_of_exps {
  [[gnu::always_inline]] auto operator()(const auto& a, const auto& b) const { return log_sum_exp(a, b); }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
