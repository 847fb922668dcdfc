// Sampling with no choices to make.
#pragma once

#include <concepts>
#include <utility>

#include <mixwell/kernel/gibbs.hpp>
#include <mixwell/kernel/hmc.hpp>
#include <mixwell/kernel/independence.hpp>
#include <mixwell/run/sampler.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// The kernel, compiled for ordinary packs alone, since each width of lanes adds to the compile time.
template <class Kernel>
struct narrow : Kernel {
  static constexpr bool narrow_only = true;
};

}  // namespace detail

/// The kernel that `sample` runs on this target.
template <class Target>
[[nodiscard]] auto default_kernel([[maybe_unused]] const Target& target) {
  if constexpr (requires { target.default_kernel(); }) {
    return target.default_kernel();
  } else if constexpr (!continuous_target<Target>) {
    static_assert(continuous_target<Target>,
                  "sample cannot tell how to move this state: use sampler{target, kernel}");
  } else if constexpr (detail::discrete_target<Target>) {
    return gibbs<>{};
  } else if constexpr (differentiable_target<Target>) {
    return detail::narrow<hmc>{};
  } else {
    return detail::narrow<independence<>>{};
  }
}

/// Runs the best kernel there is for this target, with the options of `sampler::run`.
template <class Target, class... Diagnostics>
[[nodiscard]] auto sample(Target target, const options& given = {}, Diagnostics... diagnostics) {
  auto kernel = default_kernel(target);
  return sampler(std::move(target), std::move(kernel), std::move(diagnostics)...).run(given);
}

/// Explains the mistake of leaving out the options, or of naming a kernel in their place.
template <class Other>
  requires(!std::convertible_to<Other, options>)
auto sample(const auto& /*target*/, const Other& /*other*/, const auto&... /*rest*/) {
  static_assert(std::convertible_to<Other, options>,
                "write sample(target, {options}, diagnostics...), where {} will do. It picks the kernel: to "
                "name one, write sampler{target, kernel}.run({options})");
}

}  // namespace mixwell::inline MIXWELL_ABI
