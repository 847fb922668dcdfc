// The record of one evaluation, and the backward sweep over it that gives the gradient.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include <mixwell/autodiff/arithmetic.hpp>
#include <mixwell/autodiff/tape_storage.hpp>
#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

enum class sweep_outcome : std::uint8_t { done, more_room_made, wrong_guess };

/// Every intermediate result has a node, numbered in order from the inputs on. An edge says that one node
/// holds some multiple of another.
///
/// A long loop would fill the memory, and wait for it. So the terms of a long sum are swept as they come, and
/// forgotten, on two guesses: that the sum enters the result with weight 1, and that nothing else made since
/// the last such sweep is used again. Both are checked, and `keep_below()` says what to keep the next time.
template <lane_number T>
class tape {
 public:
  using node = std::size_t;
  /// A sum is settled when this many nodes are younger, which is while they are still in the nearest cache.
  static constexpr node settling_age = 128;
  static constexpr node keep_all = ~node{0};

  /// Begins an evaluation, whose nodes below `keep_below` are not forgotten.
  void reset(std::size_t inputs, node keep_below) {
    kept_ = {};
    forget_segment();
    next_ = inputs;
    floor_ = start_ = wrong_below_ = 0;
    keep_below_ = keep_below;
    settled_ = overflowed_ = mixed_ = false;
    doubted_ = typename T::mask(false);
  }

  [[nodiscard, gnu::always_inline]] node add_node() { return next_++; }
  [[nodiscard, gnu::always_inline]] node age(node of) const { return next_ - of; }
  [[nodiscard, gnu::always_inline]] std::size_t edge_count() const { return edges_.size(); }
  [[gnu::always_inline]] void note_foreign_operand() { mixed_ = true; }

  [[gnu::always_inline]] void add_edge(node result, node operand, double scale, double slope) {
    edges_.push({static_cast<std::uint32_t>(result), static_cast<std::uint32_t>(operand), scale * slope});
  }
  [[gnu::always_inline]] void add_edge(node result, node operand, double scale, const T& slope) {
    add_edge(result | by_lanes, operand, scale, 1.0);
    weights_.push(slope);
  }
  [[gnu::always_inline]] void redirect_edge(std::size_t index, node result, double sign) {
    edge& moved = edges_[index];
    moved.result = (moved.result & by_lanes) | static_cast<std::uint32_t>(result);
    moved.constant *= sign;
  }

  struct multiple {
    node of;
    double scale;
  };
  struct product {
    node first;
    multiple* operands;
    double* matrix;  ///< row by row
  };
  /// One edge for `rows` new nodes that are a matrix times `columns` others. The caller fills in the rest.
  [[nodiscard]] product add_product(std::size_t rows, std::size_t columns) {
    add_edge(next_ | by_matrix, columns, static_cast<double>(rows), 1.0);
    next_ += rows;
    return {next_ - rows, operands_.extend(columns), matrices_.extend(rows * columns)};
  }

  /// Offers a long sum for sweeping, and returns the node that stands for it from now on.
  [[nodiscard, gnu::noinline]] node settle(node sum) {
    if (next_ > keep_below_ && floor_ > 0) {
      sweep_segment(sum, 1);
      forget_segment();
      start_ = next_;
      settled_ = true;
      return add_node();
    }
    if (next_ > keep_below_) {
      kept_ = {edges_.size(), weights_.size(), operands_.size(), matrices_.size()};
      floor_ = start_ = next_;
      zero_adjoints(0, floor_);
    }
    add_edge(next_, sum, 1.0, 1.0);
    return add_node();
  }

  /// Sweeps back from `scale` × `result`. A guess need only hold in the lanes that `matter`.
  [[nodiscard]] sweep_outcome sweep(node result, double scale, const typename T::mask& matter) {
    if (mixed_)
      throw std::logic_error("a function used a number from the gradient of another: pass value_of(x)");
    sweep_segment(result, scale);
    if (overflowed_) return sweep_outcome::more_room_made;
    if (any(doubted_ & matter)) wrong_below_ = std::max(wrong_below_, doubted_below_);
    forget_segment();
    floor_ = start_ = 0;
    propagate(0);
    return wrong_below_ == 0 ? sweep_outcome::done : sweep_outcome::wrong_guess;
  }

  [[nodiscard]] node keep_below() const { return std::max(keep_below_, wrong_below_); }
  /// After `sweep`, the derivatives by the inputs.
  [[nodiscard]] const T* adjoints() const { return adjoints_.data(); }
  /// How many edges there is room for.
  [[nodiscard]] std::size_t capacity() const { return edges_.capacity(); }

 private:
  static constexpr std::uint32_t by_lanes = 1U << 31U;
  static constexpr std::uint32_t by_matrix = 1U << 30U;

  struct edge {
    std::uint32_t result, operand;
    double constant;
  };
  struct sizes {
    std::size_t edges, weights, operands, matrices;
  };

  void forget_segment() {
    edges_.truncate(kept_.edges);
    weights_.truncate(kept_.weights);
    operands_.truncate(kept_.operands);
    matrices_.truncate(kept_.matrices);
  }

  void zero_adjoints(std::size_t first, std::size_t last) {
    require(next_ < by_matrix, "a gradient may take at most ", by_matrix, " operations");
    if (adjoints_.size() <= last) adjoints_.resize(last + 1);
    std::fill(adjoints_.data() + first, adjoints_.data() + last, T(0));
  }

  /// Nodes below `floor` are kept, those from there to `start` are forgotten, and the rest take their place.
  [[nodiscard, gnu::always_inline]] std::size_t place(node of, node floor, node start) {
    if (of - floor < start - floor) [[unlikely]] {
      wrong_below_ = std::max(wrong_below_, of + settling_age);
      return floor;
    }
    return of - (of >= start ? start - floor : 0);
  }

  void sweep_segment(node result, double scale) {
    if (!edges_.sufficed()) overflowed_ = true;
    if (!weights_.sufficed()) overflowed_ = true;
    if (overflowed_) return;
    zero_adjoints(floor_, floor_ + (next_ - start_));
    adjoints_[place(result, floor_, start_)] += scale;
    propagate(kept_.edges);
    if (settled_ && any(adjoints_[floor_] != 1)) {
      doubted_ |= adjoints_[floor_] != 1;
      doubted_below_ = next_;
    }
  }

  [[gnu::noinline]] void propagate(std::size_t first_edge) {
    T* const adjoints = adjoints_.data();
    const T* weight = weights_.data() + weights_.size();
    const node floor = floor_;
    const node start = start_;
    const edge* const first = edges_.data() + first_edge;
    for (const edge* each = edges_.data() + edges_.size(); each != first;) {
      const auto [flagged, operand, constant] = *--each;
      const node result = flagged & (by_matrix - 1);
      const bool varies = (flagged & by_lanes) != 0;
      weight -= varies ? 1 : 0;
      if (result < start) [[unlikely]] {
        wrong_below_ = std::max(wrong_below_, next_);
        continue;
      }
      const T* const from = adjoints + (result - (start - floor));
      if ((flagged & by_matrix) != 0) [[unlikely]] {
        propagate_product({from, static_cast<std::size_t>(constant)}, operand);
        continue;
      }
      const T& slope = *(varies ? weight : &one_);
      T share = constant * slope * *from;
      if (has_nan(share)) [[unlikely]] {
        share = strict_product(strict_product(T(constant), slope), *from);
      }
      adjoints[place(operand, floor, start)] += share;
    }
  }

  [[gnu::noinline]] void propagate_product(std::span<const T> rows, std::size_t columns) {
    const multiple* const operands = operands_.pop(columns);
    const double* const matrix = matrices_.pop(rows.size() * columns);
    const double* weight = matrix;
    sums_.assign(columns, 0);
    const std::span<T> sums = sums_;
    for (const T& adjoint : rows) {
      const T row = in_registers(adjoint);
      if (any(row != 0)) {
        for (std::size_t k = 0; k < columns; ++k) sums[k] = fma(row, weight[k], sums[k]);
      }
      weight += columns;
    }
    for (std::size_t k = 0; k < columns; ++k) {
      const auto [of, scale] = operands[k];
      if (scale == 0) continue;
      T adjoint = scale * sums[k];
      if (has_nan(adjoint)) [[unlikely]] {
        adjoint = select(isnan(adjoint),
                         strict_product(T(scale), sum_column_strictly(rows, matrix + k, columns)), adjoint);
      }
      adjoints_[place(of, floor_, start_)] += adjoint;
    }
  }

  /// The dot product of `rows` and a column of a matrix whose rows are `stride` apart.
  [[nodiscard, gnu::noinline]] static T sum_column_strictly(std::span<const T> rows, const double* column,
                                                            std::size_t stride) {
    T sum = 0;
    for (std::size_t row = 0; row < rows.size(); ++row)
      sum += strict_product(rows[row], column[row * stride]);
    return sum;
  }

  T one_ = 1;
  ring<edge> edges_;
  ring<T> weights_;
  stack<multiple> operands_;
  stack<double> matrices_;
  std::vector<T> adjoints_, sums_;
  sizes kept_{};
  node next_ = 0, floor_ = 0, start_ = 0, keep_below_ = 0, wrong_below_ = 0, doubted_below_ = 0;
  typename T::mask doubted_{false};  // lanes in which a settled sum had a weight other than 1
  bool settled_ = false, overflowed_ = false, mixed_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
