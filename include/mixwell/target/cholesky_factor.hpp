// Cholesky factors of covariance and correlation matrices. Densities are over the factor's free elements.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>

#include <mixwell/distribution/domain.hpp>
#include <mixwell/simd/special_math.hpp>
#include <mixwell/target/parameter.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The side of a square matrix with `size` elements.
[[nodiscard]] constexpr std::size_t side_of(std::size_t size) {
  std::size_t side = 1;
  while (side * side < size) ++side;
  return side;
}

template <lane_number T>
[[nodiscard]] auto is_cholesky_factor(std::span<const T> values, bool unit_rows) {
  const std::size_t side = side_of(values.size());
  typename T::mask inside(true);
  for (std::size_t i = 0; i < side; ++i) {
    T length = 0;
    for (std::size_t j = 0; j <= i; ++j) length += square(values[i + (j * side)]);
    for (std::size_t j = i + 1; j < side; ++j) inside &= values[i + (j * side)] == 0;
    inside &= (values[i + (i * side)] > 0) & (abs(length - 1) < (unit_rows ? constraint_slack : infinity));
  }
  return inside;
}

template <int... Fixed>
[[nodiscard]] auto square_shape_of(const std::string& name, std::integral auto... side) {
  static_assert(sizeof...(Fixed) + sizeof...(side) == 1,
                "this parameter takes one size, in <> or after its name");
  return shape_of<Fixed..., Fixed...>(name, side..., side...);
}

/// The lower triangle row by row, with the diagonal on the log scale.
struct covariance_root {
  static constexpr bool joint = true;
  static constexpr std::size_t free_size(std::size_t size) { return (size + side_of(size)) / 2; }

  template <number T>
  static T constrain(std::span<const T> free, std::span<T> values) {
    T log_jacobian = 0;
    for (T& value : values) value = 0;
    each_element(values.size(), [&](auto range, std::size_t k, std::size_t at) {
      values[at] = range.to_value(free[k], log_jacobian);
    });
    return log_jacobian;
  }
  template <number T>
  static void unconstrain(std::span<const T> values, std::span<T> free) {
    each_element(values.size(),
                 [&](auto range, std::size_t k, std::size_t at) { free[k] = range.to_free(values[at]); });
  }
  template <number T>
  static void pull_back(std::span<const T> free, std::span<const T> values, std::span<const T> by_values,
                        std::span<T> by_free) {
    each_element(values.size(), [&](auto range, std::size_t k, std::size_t at) {
      by_free[k] = range.pull_back(free[k], values[at], by_values[at]);
    });
  }
  template <lane_number T>
  [[nodiscard]] static auto contains(std::span<const T> values) {
    return is_cholesky_factor(values, false);
  }
  static std::string describe(std::size_t /*element*/) {
    return "lower triangular, with a positive diagonal";
  }

 private:
  static void each_element(std::size_t size, auto visit) {
    const std::size_t side = side_of(size);
    for (std::size_t i = 0, k = 0; i < side; ++i) {
      for (std::size_t j = 0; j < i; ++j) visit(real_line{}, k++, i + (j * side));
      visit(positive_line{}, k++, i + (i * side));
    }
  }
};

/// Along each row, an element takes the share tanh(coordinate) of the length that is left, and the diagonal
/// takes the rest. The shares are partial correlations (Lewandowski, Kurowicka and Joe 2009).
struct correlation_root {
  static constexpr bool joint = true;
  static constexpr std::size_t free_size(std::size_t size) { return (size - side_of(size)) / 2; }

  template <number T>
  static T constrain(std::span<const T> free, std::span<T> values) {
    const std::size_t side = side_of(values.size());
    T log_jacobian = 0;
    for (T& value : values) value = 0;
    for (std::size_t i = 0, k = 0; i < side; ++i) {
      T left = 1;
      for (std::size_t j = 0; j < i; ++j) {
        const auto [tanh, sech] = hyperbolic(free[k++]);
        values[i + (j * side)] = left * tanh;
        left *= sech;
        log_jacobian += static_cast<double>(i + 1 - j) * log(sech);
      }
      values[i + (i * side)] = left;
    }
    return log_jacobian;
  }
  template <number T>
  static void unconstrain(std::span<const T> values, std::span<T> free) {
    const std::size_t side = side_of(values.size());
    for (std::size_t i = 1; i < side; ++i) {
      T left = values[i + (i * side)];
      for (std::size_t j = i; j-- > 0;) {
        free[(i * (i - 1) / 2) + j] = asinh(values[i + (j * side)] / left);
        left = hypot(left, values[i + (j * side)]);
      }
    }
  }
  template <number T>
  static void pull_back(std::span<const T> free, std::span<const T> values, std::span<const T> by_values,
                        std::span<T> by_free) {
    const std::size_t side = side_of(values.size());
    for (std::size_t i = 1; i < side; ++i) {
      T left = values[i + (i * side)];
      T later = left * by_values[i + (i * side)];
      for (std::size_t j = i; j-- > 0;) {
        const std::size_t k = (i * (i - 1) / 2) + j;
        const std::size_t at = i + (j * side);
        const auto [tanh, sech] = hyperbolic(free[k]);
        by_free[k] = (by_values[at] * left * sech) - (tanh * (later + static_cast<double>(i + 1 - j)));
        later += by_values[at] * values[at];
        left /= sech;
      }
    }
  }
  template <lane_number T>
  [[nodiscard]] static auto contains(std::span<const T> values) {
    return is_cholesky_factor(values, true);
  }
  static std::string describe(std::size_t /*element*/) {
    return "lower triangular, with a positive diagonal and rows of length 1";
  }

 private:
  /// tanh and sech, from one exponential.
  template <class T>
  static std::array<T, 2> hyperbolic(const T& x) {
    const T small = exp(-abs(x));
    const T share = 1 / fma(small, small, 1);
    return {select(x < 0, small - 1, 1 - small) * (1 + small) * share, 2 * small * share};
  }
};

}  // namespace detail

/// A lower-triangular L, `size` by `size`, such that L Lᵀ is a covariance matrix.
template <int... Fixed>
[[nodiscard]] auto cholesky_covariance(const std::string& name, std::integral auto... size) {
  return detail::declare(name, detail::covariance_root{}, detail::square_shape_of<Fixed...>(name, size...));
}

/// The same, such that L Lᵀ is a correlation matrix.
template <int... Fixed>
[[nodiscard]] auto cholesky_correlation(const std::string& name, std::integral auto... size) {
  const auto shape = detail::square_shape_of<Fixed...>(name, size...);
  detail::require(shape.size() > 1, name, ": a correlation matrix needs at least 2 rows");
  return detail::declare(name, detail::correlation_root{}, shape);
}

}  // namespace mixwell::inline MIXWELL_ABI
