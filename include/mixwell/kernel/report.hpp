// How a kernel and its movers have their say in the fit.
#pragma once

#include <string>

#include <mixwell/adapt/tuner.hpp>
#include <mixwell/core/findings.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Mover>
concept reports_alone = requires(const Mover& mover, findings& found) { mover.report(found); };

template <class Kernel, class Mover>
concept reports_pooled = requires(const Kernel& kernel, movers_span<const Mover> movers, findings& found) {
  kernel.report(movers, found);
};

template <class Kernel, class Mover>
concept reports = reports_alone<Mover> || reports_pooled<Kernel, Mover>;

}  // namespace detail

/// Calls each mover's `report(found)`, and then the kernel's `report(movers_span<const Mover>, found)`,
/// where they exist.
template <class Kernel, class Mover>
void report_on(const Kernel& kernel, movers_span<const Mover> movers, findings& found) {
  if constexpr (detail::reports_alone<Mover>) {
    for (const Mover* mover : movers) mover->report(found);
  }
  if constexpr (detail::reports_pooled<Kernel, Mover>) kernel.report(movers, found);
}

/// What a kernel is called as a part of another: its member `name`, which may be static or a function.
template <class Kernel>
[[nodiscard]] std::string name_of([[maybe_unused]] const Kernel& kernel) {
  if constexpr (requires { std::string(kernel.name()); }) {
    return std::string(kernel.name());
  } else if constexpr (requires { std::string(kernel.name); }) {
    return std::string(kernel.name);
  } else {
    return "kernel";
  }
}

}  // namespace mixwell::inline MIXWELL_ABI
