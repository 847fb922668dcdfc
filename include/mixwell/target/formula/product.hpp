// A matrix of data times a vector, a few rows at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include <mixwell/simd/across_lanes.hpp>
#include <mixwell/target/formula/node.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// Data in panels of `wide_width` rows, each stored by columns. A loop reads them from first to last, and
/// finds the rows that it takes at once side by side, however many chains it serves.
struct panels {
  const double* values;
  std::size_t rows, columns;

  [[nodiscard]] constexpr std::size_t position(std::size_t row, std::size_t column) const {
    return ((((row / wide_width) * columns) + column) * wide_width) + (row % wide_width);
  }
  [[nodiscard]] constexpr std::size_t length() const {
    return (rows + wide_width - 1) / wide_width * wide_width * columns;
  }
  [[nodiscard]] double operator()(std::size_t row, std::size_t column) const {
    return values[position(row, column)];
  }
};

/// `Source` is a parameter or a stored vector.
template <class Source>
struct product_node : node_kind<true, true> {
  Source source;
  panels matrix;
  std::size_t registers;  ///< where the frame has a register for each column
  std::size_t size;

  template <class T, sweep Sweep>
  class cursor {
    static constexpr bool sums_registers = T::width == 1 && Sweep != sweep::values && interleaves_rows<Sweep>;

   public:
    [[gnu::always_inline]] cursor(const product_node& node, const frame<T>& memory)
        : source_(node.source, memory), matrix_(node.matrix) {
      if constexpr (sums_registers) {
        sums_ = reinterpret_cast<double*>(memory.registers + (node.registers * register_width));
        if (matrix_.rows >= wide_width) std::fill_n(sums_, matrix_.columns * register_width, 0.0);
      }
    }

    template <class Rows>
    [[nodiscard, gnu::always_inline]] leaf_trace<typename Rows::number> at(Rows rows) const {
      const double* x = matrix_.values + matrix_.position(rows.first, 0);
      typename Rows::number sum = 0;
      for (std::size_t k = 0; k < matrix_.columns; ++k, x += wide_width) {
        sum = fma(Rows::load_data(x), Rows::spread(source_.values[k]), sum);
      }
      return {sum};
    }

    template <class Rows>
    [[gnu::always_inline]] void back(Rows rows, const auto& /*trace*/, const typename Rows::number& adjoint) {
      if constexpr (Sweep != sweep::values) {
        const double* x = matrix_.values + matrix_.position(rows.first, 0);
        for (std::size_t k = 0; k < matrix_.columns; ++k, x += wide_width) {
          if constexpr (std::is_same_v<typename Rows::folded, T>) {
            source_.adjoints[k] =
                Rows::fold(multiply_derivatives<Sweep>(adjoint, Rows::load_data(x)), source_.adjoints[k]);
          } else {
            double* const sum = sums_ + (k * register_width);
            Rows::fold(Rows::load_data(x) * adjoint, one_register::load(sum)).store(sum);
          }
        }
      }
    }

    [[gnu::always_inline]] void finish() {
      if constexpr (sums_registers) {
        for (std::size_t k = 0; matrix_.rows >= wide_width && k < matrix_.columns; ++k) {
          source_.adjoints[k] += sum_of_lanes(one_register::load(sums_ + (k * register_width)));
        }
      }
      source_.finish();
    }

   private:
    cursor_of<Source, T, Sweep> source_;
    panels matrix_;
    double* sums_ = nullptr;
  };
};

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
