// How scalars on the declared scale correspond to coordinates on the unconstrained one.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <mixwell/core/error.hpp>
#include <mixwell/target/constraint.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The element, or else the whole parameter, that an unconstrained coordinate moves.
template <class Space>
[[nodiscard, gnu::cold]] std::string free_label(const Space& space, std::size_t coordinate) {
  std::string label;
  space.for_each([&](const auto& parameter, std::size_t offset, std::size_t free_offset) {
    if (coordinate < free_offset || coordinate >= free_offset + parameter.free_size()) return;
    label = joint_constraint<decltype(parameter.constraint)>
                ? parameter.name
                : space.names().all.label(
                      offset + ((coordinate - free_offset) * parameter.size() / parameter.free_size()));
  });
  return label;
}

template <class Space>
inline constexpr bool has_discrete = false;
template <template <class...> class Space, class... Parameters>
inline constexpr bool has_discrete<Space<Parameters...>> =
    (discrete_constraint<decltype(Parameters::constraint)> || ...);

template <class Target>
concept discrete_target = has_discrete<typename Target::space_type>;

/// Refuses a kernel for real numbers if it would touch an integer.
template <class Space>
void require_continuous([[maybe_unused]] const Space& space, [[maybe_unused]] std::string_view kernel) {
  if constexpr (has_discrete<Space>) {
    space.for_each([&](const auto& parameter, std::size_t /*offset*/, std::size_t /*free_offset*/) {
      require(!discrete_constraint<decltype(parameter.constraint)>, kernel, " cannot move ", parameter.name,
              ", which takes whole numbers: use gibbs{}, or give it a block with enumerate or draw");
    });
  }
}

/// Refuses a kernel that steps through the declared coordinates of a parameter, such as a simplex, whose
/// values fill no volume there.
template <class Space>
void require_volume(const Space& space, std::string_view kernel) {
  require_continuous(space, kernel);
  space.for_each([&](const auto& parameter, std::size_t /*offset*/, std::size_t /*free_offset*/) {
    if constexpr (joint_constraint<decltype(parameter.constraint)>) {
      require(parameter.free_size() == parameter.size(), kernel, ": steps on the declared scale cannot move ",
              parameter.name, ", which must stay ", parameter.constraint.describe(0),
              ". Give no scale, and let the kernel tune itself");
    }
  });
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
