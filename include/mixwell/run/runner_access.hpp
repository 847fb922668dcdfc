// What a diagnostic that conducts a run may reach inside live chains.
#pragma once

#include <mixwell/run/runner.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

struct runner_access {
  template <class Target, class Kernel, class... Diagnostics>
  [[nodiscard]] static run_record& record(runner<Target, Kernel, Diagnostics...>& live) {
    return live.record_;
  }

  /// `measure(pack)` of every pack, in order.
  template <class Target, class Kernel, class... Diagnostics>
  [[nodiscard]] static auto survey(runner<Target, Kernel, Diagnostics...>& live, const auto& measure) {
    return live.engine_.visit([&](auto& engine) { return engine.survey(measure); });
  }

  /// Calls `visit` with the span of packs.
  template <class Target, class Kernel, class... Diagnostics>
  static decltype(auto) with_packs(runner<Target, Kernel, Diagnostics...>& live, const auto& visit) {
    return live.engine_.visit([&](auto& engine) { return visit(engine.packs()); });
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
