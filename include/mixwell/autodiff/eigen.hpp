// Sums and matrix products of taped numbers in Eigen, with far fewer nodes than they have terms.
#pragma once

#include <concepts>
#include <cstddef>

#include <mixwell/autodiff/taped.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// One node for the whole sum. Dot products and products of taped matrices come this way too.
template <class Evaluator>
struct sum_in_place {
  [[nodiscard]] static auto run(const Evaluator& terms, const auto& /*plus*/, const auto& shape) {
    typename Evaluator::Scalar total = terms.coeffByOuterInner(0, 0);
    for (Eigen::Index outer = 0; outer < shape.outerSize(); ++outer) {
      for (Eigen::Index inner = outer == 0 ? 1 : 0; inner < shape.innerSize(); ++inner) {
        total += terms.coeffByOuterInner(outer, inner);
      }
    }
    return total;
  }
};

/// Calls `store(row, element)` for each element of `weights` × `x`, all on one edge. The weights are copied,
/// because they may be gone before the sweep.
template <class T>
void multiply_on_tape(const auto& weights, const Eigen::Ref<const vector<taped<T>>>& x, auto store) {
  tape<T>* on = nullptr;
  for (const taped<T>& each : x) find_tape(each, on);
  if (on == nullptr) {
    for (Eigen::Index row = 0; row < weights.rows(); ++row) {
      T sum = 0;
      for (Eigen::Index k = 0; k < x.size(); ++k) sum += weights.coeff(row, k) * x[k].value;
      store(row, taped<T>(sum));
    }
    return;
  }
  auto [first, operands, copy] = on->add_product(weights.rows(), x.size());
  for (const taped<T>& each : x)
    *operands++ = {each.is_on(on) ? each.node() : 0, each.is_on(on) ? each.scale() : 0};
  for (Eigen::Index row = 0; row < weights.rows(); ++row) {
    T sum = 0;
    for (Eigen::Index k = 0; k < x.size(); ++k) sum = fma(x[k].value, *copy++ = weights.coeff(row, k), sum);
    store(row, taped<T>(sum, on, first++));
  }
}

template <class Left, class Right>
concept doubles_times_taped = std::same_as<typename Left::Scalar, double> && is_taped<typename Right::Scalar>;

}  // namespace mixwell::inline MIXWELL_ABI::detail

// NOLINTBEGIN(readability-identifier-naming): the names are Eigen's.
template <class T, class Evaluator>
struct Eigen::internal::redux_impl<Eigen::internal::scalar_sum_op<mixwell::taped<T>, mixwell::taped<T>>,
                                   Evaluator, Eigen::DefaultTraversal, Eigen::NoUnrolling>
    : mixwell::detail::sum_in_place<Evaluator> {};

template <class T, class Evaluator>
struct Eigen::internal::redux_impl<Eigen::internal::scalar_sum_op<mixwell::taped<T>, mixwell::taped<T>>,
                                   Evaluator, Eigen::LinearTraversal, Eigen::NoUnrolling>
    : mixwell::detail::sum_in_place<Evaluator> {};

template <class Left, class Right>
  requires mixwell::detail::doubles_times_taped<Left, Right>
struct Eigen::internal::generic_product_impl<Left, Right, Eigen::DenseShape, Eigen::DenseShape,
                                             Eigen::CoeffBasedProductMode> {
  using Scalar = typename Right::Scalar;

  static void evalTo(auto& to, const Left& left, const Right& right) {
    multiply(to, left, right, [](Scalar& element, const Scalar& product) { element = product; });
  }
  static void addTo(auto& to, const Left& left, const Right& right) {
    multiply(to, left, right, [](Scalar& element, const Scalar& product) { element = element + product; });
  }
  static void subTo(auto& to, const Left& left, const Right& right) {
    multiply(to, left, right, [](Scalar& element, const Scalar& product) { element = element - product; });
  }

 private:
  static void multiply(auto& to, const Left& left, const Right& right, auto combine) {
    const typename Eigen::internal::nested_eval<Left, 1>::type nested_left(left);
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): this works out a nested product.
    const typename Eigen::internal::nested_eval<Right, 1>::type nested_right(right);
    for (Eigen::Index column = 0; column < right.cols(); ++column) {
      mixwell::detail::multiply_on_tape<decltype(Scalar::value)>(
          nested_left, nested_right.col(column),
          [&](Eigen::Index row, const Scalar& product) { combine(to.coeffRef(row, column), product); });
    }
  }
};
// NOLINTEND(readability-identifier-naming)
