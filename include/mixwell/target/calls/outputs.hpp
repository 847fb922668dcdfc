// What a user's function returns besides a log density: derivatives, or derived quantities.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>

#include <mixwell/core/error.hpp>
#include <mixwell/simd/eigen.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

/// Visits a number, or each number in a matrix (column by column), a container or a tuple of any of these.
template <class X>
inline void for_each_number(const X& x, auto& visit) {
  if constexpr (requires { x.eval().cols(); }) {
    const Eigen::internal::evaluator<X> elements(x);
    for (Eigen::Index column = 0; column < x.cols(); ++column) {
      for (Eigen::Index row = 0; row < x.rows(); ++row) visit(elements.coeff(row, column));
    }
  } else if constexpr (requires { x.begin(); }) {
    for (const auto& element : x) for_each_number(element, visit);
  } else if constexpr (tuple_like<X>) {
    std::apply([&](const auto&... parts) { (for_each_number(parts, visit), ...); }, x);
  } else {
    visit(x);
  }
}

/// Keeps only the log density.
struct no_outputs {
  static void for_each_written(const auto& /*visit*/) {}

  template <class Result>
  [[nodiscard, gnu::always_inline]] static auto take(const Result& result, const auto& /*where*/) {
    if constexpr (tuple_like<Result>) {
      return std::get<0>(result);
    } else {
      return result;
    }
  }
};

/// Writes a result's numbers to some lanes of `to`. With `AfterDensity`, the first is the log density.
template <lane_number T, bool AfterDensity>
struct outputs {
  std::span<T> to;
  std::string_view what;

  void for_each_written(const auto& visit) const {
    for (T& each : to) visit(each);
  }

  /// `where` is a mask, or the index of one lane.
  template <class Result>
  [[nodiscard]] auto take(const Result& result, const auto& where) const {
    static_assert(
        !AfterDensity || tuple_like<Result>,
        "this density must return std::tuple{log_density, ...}, with its derivatives or its derived "
        "quantities after its value");
    std::size_t count = 0;
    const auto visit = [&count, where, out = to](const auto& value) {
      const std::size_t index = count++ - (AfterDensity ? 1 : 0);
      if (index < out.size()) write(out[index], value, where);
    };
    for_each_number(result, visit);
    // A copy, so that the loop's counter stays in a register.
    const std::size_t given = count - (AfterDensity ? 1 : 0);
    require(given == to.size(), what, " must have size ", to.size(), ", but the function returned ", given,
            " numbers for it");
    if constexpr (AfterDensity) {
      return std::get<0>(result);
    } else {
      return 0.0;
    }
  }

 private:
  static void write(T& element, const T& value, const typename T::mask& lanes) {
    element = select(lanes, value, element);
  }
  static void write(T& element, arithmetic auto value, std::size_t lane) {
    element.set_lane(lane, static_cast<double>(value));
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
