// The multivariate normal and t distributions. A matrix is factored once, when the distribution is made.
#pragma once

#include <array>

#include <mixwell/distribution/factored.hpp>
#include <mixwell/distribution/student_t.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// What the normal and the t share: a mean, and a matrix that is a scale or, with `Inverse`, its inverse.
template <bool Inverse>
struct elliptical_family : joint_family {
 protected:
  /// The sum of `radial(standardised x, its length)` and the log Jacobian over x, or over its columns.
  template <class T, class X, class Mean>
  static T sum_over(const char* name, const X& x, const Mean& mean, const auto& shape, auto radial) {
    const Eigen::Index size = checked_size(name, mean, shape);
    Eigen::Index length = element_count(x);
    if constexpr (eigen_expression<X>) {
      if constexpr (!X::IsVectorAtCompileTime) length = x.rows();
    }
    require(length == size, name, ": x has length ", length, ", but the matrix is ", size, " x ", size);
    const element_reader<X> point(x);
    const element_reader<Mean> centre(mean);
    T* const z = scratch_for<T, elliptical_family>(size);
    T total = 0;
    for (Eigen::Index first = 0; first < element_count(x); first += size) {
      for (Eigen::Index k = 0; k < size; ++k) z[k] = point[first + k] - centre[k];
      if constexpr (Inverse) {
        shape.multiply_transposed(z);
      } else {
        shape.solve(z);
      }
      total += radial(z, size) + (Inverse ? shape.log_root : -shape.log_root);
    }
    return total;
  }

  template <class T, class Mean, class Shape>
  static auto stretched_draw(const char* name, basic_generator<T>& random, const T& stretch, const Mean& mean,
                             const Shape& shape) {
    vector<T, Shape::fixed_size> x;
    x.resize(checked_size(name, mean, shape));
    for (T& element : x) element = random.normal();
    if constexpr (Inverse) {
      shape.solve_transposed(x.data());
    } else {
      shape.multiply(x.data());
    }
    const T valid_stretch = select(isnan(shape.log_root), not_a_number, stretch);
    const element_reader<Mean> centre(mean);
    for (Eigen::Index k = 0; k < x.size(); ++k) x[k] = fma(valid_stretch, x[k], centre[k]);
    return x;
  }

 private:
  template <class Mean>
  static Eigen::Index checked_size(const char* name, const Mean& mean, const auto& shape) {
    require(number<Mean> || element_count(mean) == shape.size(), name, ": the mean has length ",
            element_count(mean), ", but the matrix is ", shape.size(), " x ", shape.size());
    return shape.size();
  }
};

template <matrix_form Form, bool Inverse>
struct multi_normal_family : elliptical_family<Inverse> {
  static constexpr const char* name = "multi_normal";
  static constexpr std::array argument_names{"x", "mean", Inverse ? "precision" : "covariance"};

  template <number_sequence X, class Mean>
  static auto log_density(const X& x, const Mean& mean, const auto& given) {
    const auto& shape = factorize<Form>(name, given);
    using T = common_number<element_of<X>, element_of<Mean>, factor_number<decltype(shape)>>;
    const double constant = -0.5 * log_two_pi * static_cast<double>(shape.size());
    return or_rejection(true, multi_normal_family::template sum_over<T>(
                                  name, x, mean, shape, [&](const T* z, Eigen::Index size) {
                                    return constant - (0.5 * sum_of_squares(z, size));
                                  }));
  }

  template <class T>
  static auto draw(basic_generator<T>& random, const auto& mean, const auto& given) {
    return multi_normal_family::stretched_draw(name, random, T(1), mean, factorize<Form>(name, given));
  }
};

template <matrix_form Form>
struct multi_student_t_family : elliptical_family<false> {
  static constexpr const char* name = "multi_student_t";
  static constexpr std::array argument_names{"x", "freedom", "location", "scale"};

  template <number_sequence X, number Freedom, class Location>
  static auto log_density(const X& x, const Freedom& freedom, const Location& location, const auto& given) {
    const auto& shape = factorize<Form>(name, given);
    using T = common_number<element_of<X>, Freedom, element_of<Location>, factor_number<decltype(shape)>>;
    const double half = 0.5 * static_cast<double>(shape.size());
    const Freedom constant = log_rising(0.5 * freedom, half) - (half * (log(freedom) + log_pi));
    const auto radial = [&](const T* z, Eigen::Index size) -> T {
      const T ratio = sum_of_squares(z, size) / freedom;
      // Beyond 1e100, the ratio or its derivatives may overflow.
      const auto is_far = ratio > 1e100;
      T logarithm = log1p(ratio);
      if (any(is_far)) [[unlikely]] {
        logarithm = select(is_far, compute_log_squared_norm(z, size) - log(freedom), logarithm);
      }
      return constant - (((0.5 * freedom) + half) * logarithm);
    };
    return or_rejection(freedom > 0,
                        multi_student_t_family::template sum_over<T>(name, x, location, shape, radial));
  }

  template <class T>
  static auto draw(basic_generator<T>& random, const auto& freedom, const auto& location, const auto& given) {
    auto x = multi_student_t_family::stretched_draw(name, random, student_t_family::stretch(random, freedom),
                                                    location, factorize<Form>(name, given));
    for (T& element : x) element = clamp_variate(element);
    return x;
  }

 private:
  template <class T>
  [[gnu::noinline]] static T compute_log_squared_norm(const T* z, Eigen::Index size) {
    value_type_of<T> largest = tiniest;
    for (Eigen::Index k = 0; k < size; ++k) largest = max(largest, abs(value_of(z[k])));
    T sum = 0;
    for (Eigen::Index k = 0; k < size; ++k) sum += square(z[k] / largest);
    return log(sum) + (2 * log(largest));
  }
};

template <matrix_form Form, bool Inverse>
[[nodiscard]] auto multi_normal_of(const auto& mean, const auto& given) {
  using family = multi_normal_family<Form, Inverse>;
  return member_of<family>(mean, factorize<Form>(family::name, given));
}

template <matrix_form Form>
[[nodiscard]] auto multi_student_t_of(const auto& freedom, const auto& location, const auto& given) {
  using family = multi_student_t_family<Form>;
  return member_of<family>(freedom, location, factorize<Form>(family::name, given));
}

}  // namespace detail

/// `log_density` takes a vector, or a matrix with an observation in each column. The mean may be a scalar.
[[nodiscard]] auto multi_normal(const auto& mean, const auto& covariance) {
  return detail::multi_normal_of<detail::matrix_form::symmetric, false>(mean, covariance);
}

/// By the inverse of the covariance.
[[nodiscard]] auto multi_normal_prec(const auto& mean, const auto& precision) {
  return detail::multi_normal_of<detail::matrix_form::symmetric, true>(mean, precision);
}

/// By the lower Cholesky factor of the covariance.
[[nodiscard]] auto multi_normal_cholesky(const auto& mean, const auto& factor) {
  return detail::multi_normal_of<detail::matrix_form::cholesky_factor, false>(mean, factor);
}

/// The covariance is `scale * freedom / (freedom - 2)`.
[[nodiscard]] auto multi_student_t(const auto& freedom, const auto& location, const auto& scale) {
  return detail::multi_student_t_of<detail::matrix_form::symmetric>(freedom, location, scale);
}

/// By the lower Cholesky factor of the scale.
[[nodiscard]] auto multi_student_t_cholesky(const auto& freedom, const auto& location, const auto& factor) {
  return detail::multi_student_t_of<detail::matrix_form::cholesky_factor>(freedom, location, factor);
}

}  // namespace mixwell::inline MIXWELL_ABI
