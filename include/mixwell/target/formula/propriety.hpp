// Whether a model's prior is proper, which tempering down to the prior and the evidence need.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include <mixwell/core/buffer.hpp>
#include <mixwell/target/formula/builder.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

/// Whether the values stay put as the unconstrained coordinates grow without end.
template <class Parameter>
[[nodiscard]] bool has_bounded_range(const Parameter& parameter) {
  std::vector<lanes<1>> values(parameter.size());
  for (const double extreme : {-1e305, 1e305}) {
    const std::vector<lanes<1>> free(parameter.free_size(), extreme);
    (void)parameter.constraint.constrain(std::span(free), std::span(values));
    for (const lanes<1>& value : values) {
      if (any(abs(value) >= 1e304)) return false;
    }
  }
  return true;
}

/// True if the parameters can be put in an order in which each follows a distribution of those before it, or
/// is flat on a bounded range. Of any other term in the prior nothing is known, so that gives false.
template <class Space>
[[nodiscard]] bool proper(const Space& space, const std::vector<statement_record>& statements) {
  heap_array<bool> settled(space.size(), [](std::size_t /*i*/) { return true; });
  space.for_each([&](const auto& parameter, std::size_t offset, std::size_t /*free_offset*/) {
    settled[offset] = has_bounded_range(parameter);
  });
  for (const statement_record& each : statements) {
    if (each.belongs != part::prior) continue;
    if (!each.defines) return false;
    settled[each.reads[0].offset] = false;
  }
  for (std::size_t round = 0; round < statements.size(); ++round) {
    for (const statement_record& each : statements) {
      if (each.belongs == part::prior && std::all_of(each.reads.begin() + 1, each.reads.end(),
                                                     [&](auto read) { return settled[read.offset]; }))
        settled[each.reads[0].offset] = true;
    }
  }
  return std::find(settled.begin(), settled.end(), false) == settled.end();
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
