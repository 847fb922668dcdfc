// The distribution of Lewandowski, Kurowicka and Joe (2009) over correlation matrices and their Cholesky
// factors.
#pragma once

#include <array>

#include <mixwell/distribution/wishart.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <matrix_form Form, bool Sized>
struct lkj_family : joint_family {
  static constexpr bool of_factor = Form == matrix_form::cholesky_factor;
  static constexpr const char* name = of_factor ? "lkj_corr_cholesky" : "lkj_corr";
  static constexpr bool drawable = Sized;
  static constexpr std::array argument_names{"x", "shape", "size"};

  template <eigen_expression X, number Shape>
  static auto log_density(const X& x, const Shape& shape, std::same_as<double> auto... size) {
    const auto point = factorize<Form>(name, x);
    (require(static_cast<double>(point.size()) == size, name, ": x has ", point.size(),
             " rows, but the size is ", size),
     ...);
    common_number<element_of<X>, Shape> total = 2 * (shape - 1) * point.log_root;
    if (any(shape > max_plain_shape)) [[unlikely]] {
      total = select(both(shape > max_plain_shape, point.log_root > -0.5),
                     (shape - 1) * compute_log_determinant(point), total);
    }
    truth_of<element_of<X>> unit_rows(true);
    for (Eigen::Index row = 0; row < point.size(); ++row) {
      element_of<X> norm = 0;
      for (Eigen::Index column = 0; column <= row; ++column) norm += square(point.lower(row, column));
      unit_rows = both(unit_rows, abs(norm - 1) < constraint_slack);
      if (row == 0) continue;
      const auto rank = static_cast<double>(row);
      total -= rank * log_beta(0.5, shape + (0.5 * (rank - 1)));
      // The Jacobian from the matrix to its factor.
      if constexpr (of_factor)
        total += static_cast<double>(point.size() - 1 - row) * log(point.lower(row, row));
    }
    return or_rejection(both(unit_rows, domains::above_zero::contains(shape)), total);
  }

  /// The correlations of a Wishart matrix with 2 shape + size - 1 degrees of freedom.
  template <class T>
  static matrix<T> draw(basic_generator<T>& random, const auto& shape, double size) {
    const T freedom = select(shape > 0, (2 * shape) + (size - 1), not_a_number);
    matrix<T> factor = bartlett_factor<Eigen::Dynamic>(static_cast<Eigen::Index>(size), freedom, random);
    for (Eigen::Index row = 0; row < factor.rows(); ++row) {
      T norm = 0;
      for (Eigen::Index column = 0; column <= row; ++column) norm += square(factor(row, column));
      norm = sqrt(norm);
      for (Eigen::Index column = 0; column <= row; ++column) factor(row, column) /= norm;
    }
    return of_factor ? factor : times_transpose(factor);
  }

 private:
  /// From the elements below the diagonal: near the identity matrix, those on it round to 1.
  template <class T, int Size>
  [[gnu::noinline]] static T compute_log_determinant(const factored<T, Size>& correlation) {
    T total = 0;
    for (Eigen::Index row = 1; row < correlation.size(); ++row) {
      T norm = 0;
      for (Eigen::Index column = 0; column < row; ++column) norm += square(correlation.lower(row, column));
      total += log1p(-norm);
    }
    return total;
  }
};

template <matrix_form Form>
[[nodiscard]] auto lkj_of(const auto& shape, std::integral auto... size) {
  using family = lkj_family<Form, sizeof...(size) == 1>;
  (require(size > 0, family::name, ": size must be at least 1, got ", size), ...);
  return member_of<family>(shape, size...);
}

}  // namespace detail

/// Density in proportion to det(x)^(shape - 1). To draw from it, give the number of rows too.
template <std::integral... Size>
  requires(sizeof...(Size) <= 1)
[[nodiscard]] auto lkj_corr(const auto& shape, Size... size) {
  return detail::lkj_of<detail::matrix_form::symmetric>(shape, size...);
}

/// Of the lower Cholesky factor of a matrix that is `lkj_corr(shape)`.
template <std::integral... Size>
  requires(sizeof...(Size) <= 1)
[[nodiscard]] auto lkj_corr_cholesky(const auto& shape, Size... size) {
  return detail::lkj_of<detail::matrix_form::cholesky_factor>(shape, size...);
}

}  // namespace mixwell::inline MIXWELL_ABI
