// Distributions of whole vectors and matrices in a formula, each of which is one call.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <utility>

#include <mixwell/target/formula/call.hpp>
#include <mixwell/target/formula/joint_checks.hpp>

namespace mixwell::inline MIXWELL_ABI::detail::fused {

template <class Family>
struct joint_density {
  auto operator()(const auto&... arguments) const { return Family::log_density(arguments...); }
};

/// A distribution of a whole vector checks sizes itself, so it is tried once here.
template <class Family, std::size_t... I>
[[nodiscard]] auto joint_node(builder& build, std::index_sequence<I...> /*all*/, const auto&... operands) {
  const auto arguments = arguments_for(build, operands...);
  const auto zeroed = [&]<class Argument>(const Argument& argument) -> decltype(auto) {
    if constexpr (is_varying<Argument>) {
      return argument.shape.argument(static_cast<const lanes<1>*>(build.array<lanes<1>>(argument.node.size)));
    } else {
      return argument;
    }
  };
  try {
    (void)Family::log_density(zeroed(item<I>(arguments))...);
  } catch (const std::invalid_argument& error) {
    build.refuse(error.what());
  }
  check_joint(Family{}, joint_checker<Family>{&build}, item<I>(arguments)...);
  return called(build, joint_density<Family>{}, arguments);
}

}  // namespace mixwell::inline MIXWELL_ABI::detail::fused
