// Sums, elements and parts of the vectors in a formula.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mixwell/target/formula/data.hpp>
#include <mixwell/target/formula/operators.hpp>
#include <mixwell/target/formula/total.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail::fused {

struct sum_rule {
  auto operator()(builder& build, const auto& x) const { return total(build, x); }
};

struct index_rule {
  auto operator()(builder& build, const auto& x, const auto& index) const { return indexed(build, x, index); }
};

struct segment_rule {
  std::int64_t first, count;

  template <class Node>
  auto operator()(builder& build, const Node& x) const {
    static_assert(Node::varies, "only a vector has segments");
    if (first < 0 || count < 0 || count > static_cast<std::int64_t>(x.size) - first)
      build.refuse("a segment of ", count, " elements from index ", first, " leaves a vector of ", x.size);
    return window<true>(build, x, static_cast<std::size_t>(first), static_cast<std::size_t>(count));
  }
};

}  // namespace detail::fused

[[nodiscard]] auto sum(const formula auto& x) { return detail::fused::express(detail::fused::sum_rule{}, x); }

[[nodiscard]] auto dot(const formula auto& a, const formula auto& b) { return sum(a * b); }

/// Element `index` of `x`, counted from 0. With a vector of data as the index, a vector: group effects.
template <formula Vector, class Index>
  requires formula_operands<Vector, Index>
[[nodiscard]] auto at(const Vector& x, const Index& index) {
  return detail::fused::express(detail::fused::index_rule{}, x, index);
}

[[nodiscard]] auto at(const formula auto& x, const detail::fused::plain_sequence auto& index) {
  return at(x, mixwell::data(index));
}

/// `count` elements of `x`, from index `first` on.
[[nodiscard]] auto segment(const formula auto& x, std::int64_t first, std::int64_t count) {
  return detail::fused::express(detail::fused::segment_rule{first, count}, x);
}

}  // namespace mixwell::inline MIXWELL_ABI
