// The values that a constraint fixes, such as the zeros of a Cholesky factor. No other parameter may be
// constant.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/target/constraint.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Indices among the visible values, of those that are equal at two unrelated points.
template <lane_number T, class Space>
[[nodiscard, gnu::cold]] std::vector<std::size_t> find_structural_rows(const Space& space) {
  std::vector<std::size_t> rows;
  std::size_t first_row = 0;
  space.for_each([&](const auto& parameter, std::size_t /*offset*/, std::size_t /*free_offset*/) {
    if (parameter.is_hidden) return;
    const std::size_t size = parameter.size();
    if constexpr (joint_constraint<decltype(parameter.constraint)>) {
      const std::size_t free_size = parameter.free_size();
      const heap_array<T> free(2 * free_size, [](std::size_t i) { return T(std::sin(i + 1.0) / 4); });
      heap_array<T> values(2 * size);
      for (const std::size_t k : {0, 1}) {
        static_cast<void>(parameter.constraint.constrain(std::span(free.data() + (k * free_size), free_size),
                                                         std::span(values.data() + (k * size), size)));
      }
      for (std::size_t i = 0; i < size; ++i) {
        if (values[i].lane(0) == values[size + i].lane(0)) rows.push_back(first_row + i);
      }
    }
    first_row += size;
  });
  return rows;
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
