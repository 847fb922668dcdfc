// A sum of squares that is linear in its unknowns, at a cost that does not grow with the rows of data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include <mixwell/target/formula/affine.hpp>
#include <mixwell/target/formula/algebra.hpp>
#include <mixwell/target/formula/sum.hpp>
#include <mixwell/target/formula/triangle.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// The rows of R, as a formula whose parameters are the unknowns. A template only to be compiled on demand.
template <class Slot = slot_node<true>>
class sufficient_rows {
  using linear = map_node<plus, product_node<Slot>, column_node>;
  using grouped = map_node<plus, map_node<times, column_node, Slot>, linear>;

 public:
  unknowns_layout layout;
  std::size_t offset;  ///< of the unknowns and then their adjoints, in scratch space

  [[gnu::cold]] sufficient_rows(builder& build, const auto& r, const unknowns_layout& given)
      : layout(given),
        offset(build.scratch(2 * (given.dense + given.groups))),
        rest_(square(r(given.groups + given.dense, given.dense + 1))),
        dense_{{}, linear_rows(build, r, given.groups, given.dense)},
        groups_{{}, grouped_rows(build, r)} {}

  template <sweep Sweep, class T>
  [[nodiscard, gnu::noinline, gnu::flatten]] T weighted(const frame<T>& unknowns, const T& weight) const {
    const T sum = rest_ + dense_.template weighted<Sweep>(unknowns, weight);
    return layout.groups == 0 ? sum : sum + groups_.template weighted<Sweep>(unknowns, weight);
  }

 private:
  static column_node column(builder& build, const auto& r, std::size_t first, std::size_t count,
                            std::size_t which) {
    double* const values = build.array(count);
    for (std::size_t row = 0; row < count; ++row) values[row] = r(first + row, which);
    return {{}, values, count};
  }

  linear linear_rows(builder& build, const auto& r, std::size_t first, std::size_t count) const {
    panels matrix{nullptr, count, layout.dense};
    double* const values = build.array(matrix.length());
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t k = 0; k < layout.dense; ++k) values[matrix.position(row, k)] = r(first + row, 1 + k);
    }
    matrix.values = values;
    return mapped(build, plus{}, multiplied(build, matrix, Slot{{}, 0, layout.dense}),
                  column(build, r, first, count, layout.dense + 1));
  }

  grouped grouped_rows(builder& build, const auto& r) const {
    const Slot effects{{}, layout.dense, layout.groups};
    return mapped(build, plus{}, mapped(build, times{}, column(build, r, 0, layout.groups, 0), effects),
                  linear_rows(build, r, 0, layout.groups));
  }

  double rest_;
  sum_node<linear, true> dense_;
  sum_node<grouped, true> groups_;
};

template <class Residual>
struct least_squares_node : reduction {
  sum_node<Residual, true> direct;
  const sufficient_rows<>* sufficient;  ///< null where the data's own rows are fewer

  template <class T, sweep Sweep>
  using cursor = two_passes<least_squares_node, T, Sweep>;

  template <sweep Sweep, class T>
    requires(Sweep == sweep::strict)
  [[nodiscard, gnu::always_inline]] T weighted(const frame<T>& memory, const T& weight) const {
    // The factorisation does not preserve the zeros of the data.
    return direct.template weighted<Sweep>(memory, weight);
  }

  template <sweep Sweep, class T>
  [[nodiscard, gnu::always_inline]] T weighted(const frame<T>& memory, const T& weight) const {
    if (sufficient == nullptr) return direct.template weighted<Sweep>(memory, weight);
    const Residual& residual = direct.terms;
    unknowns_layout layout = sufficient->layout;
    const std::size_t count = layout.dense + layout.groups;
    T* const values = memory.scratch + sufficient->offset;
    T* const adjoints = values + count;
    for_unknowns(residual, [&](const auto& unknown, bool indexed) {
      write_rows(unstored(unknown), memory, values + layout.place(unknown.size, indexed));
    });
    if constexpr (Sweep != sweep::values) std::fill_n(adjoints, count, T(0));
    const T sum = sufficient->template weighted<Sweep>(
        frame<T>{values, adjoints, nullptr, memory.registers, memory.wanted, nullptr, nullptr}, weight);
    if constexpr (Sweep != sweep::values) {
      layout = sufficient->layout;
      for_unknowns(residual, [&](const auto& unknown, bool indexed) {
        pull_rows<Sweep>(unstored(unknown), memory, adjoints + layout.place(unknown.size, indexed));
      });
    }
    return sum;
  }

 private:
  /// A stored vector is written straight to its place among the unknowns.
  template <class Node>
  static const auto& unstored(const Node& node) {
    if constexpr (requires { requires std::is_same_v<Node, stored_node<decltype(Node::source)>>; }) {
      return node.source;
    } else {
      return node;
    }
  }
};

template <class Residual>
[[nodiscard, gnu::cold]] least_squares_node<Residual> least_squares(builder& build,
                                                                    const Residual& residual) {
  unknowns_layout layout;
  std::size_t per_row = 1;
  for_unknowns(residual, [&](const auto& unknown, bool indexed) {
    layout.dense += unknown.size;
    per_row += indexed ? 1 : unknown.size;
    if (indexed) layout.groups = std::max(layout.groups, unknown.size);
  });
  layout.dense -= layout.groups;
  // It must halve the work, and factorising must cost no more than some hundreds of evaluations.
  const std::size_t reduced = (layout.groups + layout.dense + 4) * (layout.dense + 2);
  if (2 * reduced > residual.size * per_row || layout.dense * layout.dense > 1000 * per_row) {
    build.needs.rows += residual.size;
    return {{}, {{}, residual}, nullptr};
  }
  triangle<> r(layout.dense, layout.groups);
  std::vector<double> entries;
  for (std::size_t row = 0; row < residual.size; ++row) {
    entries.assign(layout.dense + 2, 0);
    design_row design{row, layout, entries};
    design.add(residual, 1);
    r.add(design.group, entries);
  }
  if (!r.finish()) return {{}, {{}, residual}, nullptr};
  build.needs.rows -= std::min(build.needs.rows, residual.size * per_row / 8);
  return {{}, {{}, residual}, &build.own(std::make_shared<sufficient_rows<>>(build, r, layout))};
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
