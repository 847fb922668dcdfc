// Observations and predictors in a formula. They are copied, so a formula never outlives its data.
#pragma once

#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include <mixwell/core/if_used.hpp>
#include <mixwell/distribution/elements.hpp>
#include <mixwell/target/formula/expression.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::fused {

struct scalar_data {
  double value;
  constant_node operator()(builder& build) const { return lower(build, value); }
};

struct vector_data {
  std::shared_ptr<const std::vector<double>> values;

  template <class = if_used>
  [[gnu::cold, gnu::noinline]] column_node operator()(builder& build) const {
    for (std::size_t row = 0; row < values->size(); ++row) {
      if (std::isnan((*values)[row])) build.refuse("element ", row + 1, " of the data is NaN");
    }
    return {{}, build.own(values).data(), values->size()};
  }
};

struct matrix_data {
  std::shared_ptr<const std::vector<double>> values;
  panels matrix;

  template <class = if_used>
  [[gnu::cold, gnu::noinline]] panels operator()(builder& build) const {
    for (std::size_t row = 0; row < matrix.rows; ++row) {
      for (std::size_t k = 0; k < matrix.columns; ++k) {
        if (std::isnan(matrix(row, k)))
          build.refuse("element [", row + 1, ",", k + 1, "] of the data is NaN");
      }
    }
    build.own(values);
    return matrix;
  }
};

template <class Values>
concept plain_sequence = (eigen_expression<Values> && arithmetic<typename Values::Scalar>) ||
                         (std::ranges::input_range<const Values> && !eigen_expression<Values> &&
                          arithmetic<std::ranges::range_value_t<const Values>>);

}  // namespace detail::fused

/// One observation.
[[nodiscard]] auto data(arithmetic auto value) {
  return detail::fused::express(detail::fused::scalar_data{static_cast<double>(value)});
}

/// A vector, from any range of numbers or an Eigen vector; or from an Eigen matrix, a matrix.
template <detail::fused::plain_sequence Values>
[[nodiscard, gnu::noinline]] auto data(const Values& values) {
  using namespace detail::fused;
  const auto copy = std::make_shared<std::vector<double>>();
  if constexpr (!detail::eigen_expression<Values>) {
    for (const auto value : values) copy->push_back(static_cast<double>(value));
    return express(vector_data{copy});
  } else if constexpr (Values::IsVectorAtCompileTime) {
    const auto& plain = values.eval();
    copy->assign(plain.data(), plain.data() + plain.size());
    return express(vector_data{copy});
  } else {
    const auto& plain = values.eval();
    panels layout{nullptr, static_cast<std::size_t>(plain.rows()), static_cast<std::size_t>(plain.cols())};
    copy->resize(layout.length());
    for (Eigen::Index k = 0; k < plain.cols(); ++k) {
      for (Eigen::Index row = 0; row < plain.rows(); ++row) {
        (*copy)[layout.position(static_cast<std::size_t>(row), static_cast<std::size_t>(k))] =
            static_cast<double>(plain.coeff(row, k));
      }
    }
    layout.values = copy->data();
    return express(matrix_data{copy, layout});
  }
}

/// Without this one, an unqualified `data(y)` would go to `std::data` for a container that is not const.
template <detail::fused::plain_sequence Values>
[[nodiscard]] auto data(Values& values) {
  return mixwell::data(std::as_const(values));
}

template <arithmetic T>
[[nodiscard]] auto data(std::initializer_list<T> values) {
  return mixwell::data(std::vector<T>(values));
}

namespace detail::fused {

/// A distribution may hold plain vectors.
[[nodiscard]] auto lower(builder& build, const plain_sequence auto& values) {
  return lower(build, mixwell::data(values));
}

}  // namespace detail::fused
}  // namespace mixwell::inline MIXWELL_ABI
