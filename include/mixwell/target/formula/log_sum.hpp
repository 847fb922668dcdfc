// The sum over rows of log(e^a + e^b), as in logistic regressions and mixtures, with one log for many rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>

#include <mixwell/target/formula/sum.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// Each row is max(a, b) + log(1 + e^-|a - b|). The factors 1 + e^-|a - b| lie between 1 and 2, so hundreds
/// can be multiplied before their log is taken. The product is kept less 1, which loses no small term.
template <class A, class B>
struct log_sum_node : reduction {
  map_node<log_of_exps, A, B> terms;

  template <class T, sweep Sweep>
  using cursor = two_passes<log_sum_node, T, Sweep>;

  template <sweep Sweep, class T>
  [[nodiscard, gnu::always_inline]] T weighted(const frame<T>& memory, const T& weight) const {
    constexpr std::size_t rows_per_log = 512;
    pass<T, Sweep> each{{item<0>(terms.children), memory}, {item<1>(terms.children), memory}, weight};
    for (std::size_t first = 0; first < terms.size; first += rows_per_log) {
      for_rows<T, interleaves_rows<Sweep>>(first, std::min(first + rows_per_log, terms.size), each);
      each.take_log();
    }
    each.a.finish();
    each.b.finish();
    return each.sum.total();
  }

 private:
  template <class Number>
  [[gnu::always_inline]] static Number multiplied(const Number& excess, const Number& other) {
    return fma(excess, other, excess + other);
  }

  template <class T, sweep Sweep>
  struct pass {
    using many = rows<T, rows_at_once<T>>;

    cursor_of<A, T, Sweep> a;
    cursor_of<B, T, Sweep> b;
    T weight;
    row_sum<T> sum = {};
    typename many::number excess = 0;
    T last_excess = 0;

    template <class Rows>
    [[gnu::always_inline]] void operator()(Rows rows) {
      using number = typename Rows::number;
      auto first = a.at(rows);
      auto second = b.at(rows);
      const number gap = std::is_same_v<B, zero_node> ? first.value : first.value - second.value;
      const auto ahead = gap > 0;
      // e^-708 is as good as 0. A gap of NaN, from two equal infinities, comes here too.
      const number distance = abs(gap);
      const number small = select(distance < 708, exp_in_range(-distance), 0);
      // NOLINTNEXTLINE(misc-redundant-expression): a NaN on either side is kept.
      sum.add(rows, select(ahead | (first.value != first.value), first.value, second.value));
      if constexpr (std::is_same_v<Rows, many>) {
        excess = multiplied(excess, small);
      } else {
        last_excess = multiplied(last_excess, small);
      }
      if constexpr (Sweep != sweep::values) {
        const number larger = Rows::spread(weight) / (1 + small);
        const number smaller = multiply_derivatives<Sweep>(larger, small);
        a.back(rows, first, select(ahead, larger, smaller));
        b.back(rows, second, select(ahead, smaller, larger));
      }
    }

    [[gnu::always_inline]] void take_log() {
      std::array<T, rows_at_once<T>> by_row;
      many::store(excess, by_row.data());
      for (const T& each : by_row) last_excess = multiplied(last_excess, each);
      sum.add(one_row<T>{}, log1p(last_excess));
      excess = 0;
      last_excess = 0;
    }
  };
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
