// A dot product that keeps the vector unit busy when its numbers are lanes.
#pragma once

#include <cstddef>
#include <iterator>
#include <utility>

#include <mixwell/distribution/elements.hpp>
#include <mixwell/simd/basic_math.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The sum of `a[i] * b[i]`, for Eigen vectors, standard containers and spans. It keeps several running
/// sums, so that no term waits for the last.
template <detail::number_sequence A, detail::number_sequence B>
[[nodiscard]] auto dot(const A& a, const B& b) {
  using T = common_number<detail::element_of<A>, detail::element_of<B>>;
  const auto size = static_cast<Eigen::Index>(std::size(a));
  if (std::cmp_not_equal(size, std::size(b))) [[unlikely]] {
    detail::refuse("dot: the sizes differ: ", std::size(a), " and ", std::size(b));
  }
  const detail::element_reader<A> left(a);
  const detail::element_reader<B> right(b);
  return [&](auto... sums) {
    constexpr Eigen::Index count = sizeof...(sums);
    Eigen::Index i = 0;
    while (i + count <= size) ((sums += left[i] * right[i], ++i), ...);
    ((i < size ? void((sums += left[i] * right[i], ++i)) : void()), ...);
    return T((sums + ...));
  }(T(0), T(0), T(0), T(0), T(0), T(0));
}

}  // namespace mixwell::inline MIXWELL_ABI
