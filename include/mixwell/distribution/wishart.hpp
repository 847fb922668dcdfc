// The Wishart and inverse Wishart distributions of a covariance matrix.
#pragma once

#include <array>
#include <numbers>

#include <mixwell/distribution/factored.hpp>
#include <mixwell/distribution/saddle_point.hpp>
#include <mixwell/random/gamma.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The Cholesky factor of a Wishart matrix whose scale is the identity (Bartlett 1933).
template <int Size, class T>
[[nodiscard]] matrix<T, Size> bartlett_factor(Eigen::Index size, const auto& freedom,
                                              basic_generator<T>& random) {
  matrix<T, Size> factor;
  factor.setZero(size, size);
  for (Eigen::Index row = 0; row < size; ++row) {
    for (Eigen::Index column = 0; column < row; ++column) factor(row, column) = random.normal();
    factor(row, row) =
        sqrt(2 * max(gamma_variate(0.5 * (freedom - static_cast<double>(row)), random), tiniest));
  }
  return factor;
}

/// tr(A⁻¹ B): the sum of squares of the quotient of their factors, or of its part below the diagonal.
template <class T, class A>
[[nodiscard]] T trace_of_ratio(const A& a, const auto& b, bool include_diagonal = true) {
  T* const column = scratch_for<T, A>(a.size());
  T trace = 0;
  for (Eigen::Index j = 0; j < a.size(); ++j) {
    for (Eigen::Index i = j; i < a.size(); ++i) column[i] = b.lower(i, j);
    a.solve(column, j);
    const Eigen::Index first_row = include_diagonal ? j : j + 1;
    trace += sum_of_squares(column + first_row, a.size() - first_row);
  }
  return trace;
}

template <class T>
[[nodiscard]] T compute_bartlett_diagonal_term(const T& diagonal, const T& freedom, const T& row) {
  return compute_log_gamma_kernel<T>(0.5 * (freedom - row), {diagonal, 2}, diagonal) +
         (row * (log(diagonal) - (0.5 * log_two_pi)));
}

template <bool Inverse>
struct wishart_family : joint_family {
  static constexpr const char* name = Inverse ? "inv_wishart" : "wishart";
  static constexpr std::array argument_names{"x", "freedom", "scale"};

  template <eigen_expression X, number Freedom>
  static auto log_density(const X& x, const Freedom& freedom, const auto& given) {
    const auto& scale = factorize<matrix_form::symmetric>(name, given);
    const auto point = factorize<matrix_form::symmetric>(name, x);
    require(point.size() == scale.size(), name, ": x has ", point.size(), " rows, but the scale has ",
            scale.size());
    using T = common_number<element_of<X>, Freedom, factor_number<decltype(scale)>>;
    const auto size = static_cast<double>(scale.size());
    Freedom constant = (-0.5 * size) * ((std::numbers::ln2 * freedom) + (0.5 * (size - 1) * log_pi));
    for (Eigen::Index k = 0; k < scale.size(); ++k)
      constant -= lgamma(0.5 * (freedom - static_cast<double>(k)));
    const T trace = Inverse ? trace_of_ratio<T>(point, scale) : trace_of_ratio<T>(scale, point);
    const T log_ratio = (Inverse ? -1 : 1) * (point.log_root - scale.log_root);
    T total = constant + (freedom * log_ratio) - (0.5 * trace);
    if (any(freedom > max_plain_shape)) [[unlikely]] {
      const T exact = Inverse ? sum_bartlett_terms<T>(point, scale, freedom)
                              : sum_bartlett_terms<T>(scale, point, freedom);
      total = select(both(freedom > max_plain_shape, !isnan(log_ratio)), exact, total);
    }
    return or_rejection<T>(freedom > size - 1, total - ((size + 1) * point.log_root));
  }

  /// With L Lᵀ the scale and A Bartlett's factor, a root of the matrix is L A, or L A⁻ᵀ for the inverse.
  template <class T>
  static auto draw(basic_generator<T>& random, const auto& freedom, const auto& given) {
    const auto& scale = factorize<matrix_form::symmetric>(name, given);
    constexpr int fixed_size = std::remove_cvref_t<decltype(scale)>::fixed_size;
    const Eigen::Index size = scale.size();
    const T valid_freedom =
        select(both(freedom > static_cast<double>(size - 1), !isnan(scale.log_root)), freedom, not_a_number);
    matrix<T, fixed_size> root = bartlett_factor<fixed_size>(size, valid_freedom, random);
    if constexpr (Inverse) {
      const factored<T, fixed_size> bartlett(root, truth_of<T>(true));
      root.setIdentity();
      for (Eigen::Index k = 0; k < size; ++k) bartlett.solve_transposed(&root(0, k));
    }
    for (Eigen::Index k = 0; k < size; ++k) scale.multiply(&root(0, k));
    return times_transpose(root);
  }

 private:
  /// The density of Bartlett's factor, the quotient of the factors of `b` and `a`. No large terms cancel.
  template <class T>
  [[gnu::noinline]] static T sum_bartlett_terms(const auto& a, const auto& b, const auto& freedom) {
    using diagonal_term = fallback<&compute_bartlett_diagonal_term<fallback_number>,
                                   list_of<domains::above_zero, domains::above_zero, domains::finite>>;
    T total = -0.5 * trace_of_ratio<T>(a, b, false);
    for (Eigen::Index k = 0; k < a.size(); ++k) {
      total += diagonal_term::replace_lanes(freedom > max_plain_shape, not_a_number,
                                            b.lower(k, k) * a.inverse_diagonal[k], freedom,
                                            static_cast<double>(k));
    }
    return total;
  }
};

template <bool Inverse>
[[nodiscard]] auto wishart_of(const auto& freedom, const auto& scale) {
  using family = wishart_family<Inverse>;
  return member_of<family>(freedom, factorize<matrix_form::symmetric>(family::name, scale));
}

}  // namespace detail

/// Mean `freedom * scale`. For a d x d scale, `freedom` must exceed d - 1.
[[nodiscard]] auto wishart(const auto& freedom, const auto& scale) {
  return detail::wishart_of<false>(freedom, scale);
}

/// Mean `scale / (freedom - d - 1)`, for a d x d scale.
[[nodiscard]] auto inv_wishart(const auto& freedom, const auto& scale) {
  return detail::wishart_of<true>(freedom, scale);
}

}  // namespace mixwell::inline MIXWELL_ABI
