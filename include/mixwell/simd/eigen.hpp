// Lets Eigen hold lanes and derivative types, alone or mixed with matrices of doubles.
#pragma once

#include <array>
#include <type_traits>

// Before Eigen, which would otherwise bring in the intrinsics without the warning guard.
#include <mixwell/simd/number.hpp>
// clang-format off
#include <Eigen/Core>
// clang-format on

namespace mixwell::inline MIXWELL_ABI {

static_assert(EIGEN_DEFAULT_ALIGN_BYTES >= alignof(lanes<narrow_width>),
              "Eigen must align its storage for this build's vector registers: raise EIGEN_MAX_ALIGN_BYTES");

template <class T, int Size = Eigen::Dynamic>
using vector = Eigen::Matrix<T, Size, 1>;

template <class T, int Rows = Eigen::Dynamic, int Columns = Rows>
using matrix = Eigen::Matrix<T, Rows, Columns>;

// Eigen 5 frees its scratch space by this unqualified name, and for lanes would also find xsimd's.
template <class_number T>
void aligned_free(T* memory) {
  Eigen::internal::aligned_free(memory);
}

namespace detail {

template <class Expression>
concept holds_class_numbers = class_number<typename std::remove_cvref_t<Expression>::Scalar>;

/// Eigen keeps one running sum of numbers that it does not vectorise, so each term waits for the last. Dot
/// products, norms and products of matrices come this way too.
template <class Evaluator>
struct interleaved_sum {
  [[nodiscard]] static auto run(const Evaluator& terms, const auto& /*plus*/, const auto& shape) {
    using T = typename Evaluator::Scalar;
    T total = -0.0;
    for (Eigen::Index outer = 0; outer < shape.outerSize(); ++outer) {
      const auto term = [&](Eigen::Index inner) -> T { return terms.coeffByOuterInner(outer, inner); };
      Eigen::Index i = 0;
      if constexpr (T::width < 4 * register_width) {
        if (shape.innerSize() >= 8) {
          std::array<T, 4> sums{term(0), term(1), term(2), term(3)};
          for (i = 4; i + 4 <= shape.innerSize(); i += 4)
            sums = {sums[0] + term(i), sums[1] + term(i + 1), sums[2] + term(i + 2), sums[3] + term(i + 3)};
          total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
      }
      for (; i < shape.innerSize(); ++i) total += term(i);
    }
    return total;
  }
};

}  // namespace detail
}  // namespace mixwell::inline MIXWELL_ABI

// NOLINTBEGIN(readability-identifier-naming): the names are Eigen's.
template <mixwell::class_number T>
struct Eigen::NumTraits<T> : Eigen::NumTraits<double> {
  using Real = T;
  using NonInteger = T;
  using Nested = T;
  using Literal = double;
  static constexpr int RequireInitialization = std::is_trivially_default_constructible_v<T> ? 0 : 1;

  static T epsilon() { return NumTraits<double>::epsilon(); }
  static T dummy_precision() { return NumTraits<double>::dummy_precision(); }
  static T highest() { return NumTraits<double>::highest(); }
  static T lowest() { return NumTraits<double>::lowest(); }
  static T infinity() { return mixwell::infinity; }
  static T quiet_NaN() { return mixwell::not_a_number; }
};

template <mixwell::class_number T, class Operation>
struct Eigen::ScalarBinaryOpTraits<T, double, Operation> {
  using ReturnType = T;
};

template <mixwell::class_number T, class Operation>
struct Eigen::ScalarBinaryOpTraits<double, T, Operation> {
  using ReturnType = T;
};

template <mixwell::lane_number T, class Evaluator>
struct Eigen::internal::redux_impl<Eigen::internal::scalar_sum_op<T, T>, Evaluator, Eigen::DefaultTraversal,
                                   Eigen::NoUnrolling> : mixwell::detail::interleaved_sum<Evaluator> {};

template <mixwell::lane_number T, class Evaluator>
struct Eigen::internal::redux_impl<Eigen::internal::scalar_sum_op<T, T>, Evaluator, Eigen::LinearTraversal,
                                   Eigen::NoUnrolling> : mixwell::detail::interleaved_sum<Evaluator> {};

// Multiply coefficient by coefficient. Eigen's blocked kernels convert lanes to double when the types are
// mixed, take seconds to compile, and have nothing left to vectorise.
template <class Left, class Right>
  requires(mixwell::detail::holds_class_numbers<Left> || mixwell::detail::holds_class_numbers<Right>)
struct Eigen::internal::product_type<Left, Right> {
  static constexpr bool inner =
      std::remove_cvref_t<Left>::RowsAtCompileTime == 1 && std::remove_cvref_t<Right>::ColsAtCompileTime == 1;
  static constexpr int value = inner ? InnerProduct : CoeffBasedProductMode;
  static constexpr int ret = value;
};
// NOLINTEND(readability-identifier-naming)
