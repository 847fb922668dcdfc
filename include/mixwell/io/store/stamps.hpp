// What the opaque bytes of a save depend on. They are loaded only under the stamp that they were saved with.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <typeinfo>

#include <mixwell/core/version.hpp>
#include <mixwell/io/store/crc32c.hpp>
#include <mixwell/io/store/manifest.hpp>
#include <mixwell/io/store/states.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Each has a line for the release, one for the vector instructions, and one for the kernel or the
/// diagnostics. The sampler's first line also has the format, so no `serialize` hook of a view, kernel or
/// adaptation is ever given the bytes of another format.
struct stamps {
  std::string sampler, diagnostics;
};

/// Settings are seen through the bytes of a mover and of accumulators that have not yet run.
template <class Target, class Kernel, class Policies>
[[nodiscard]] stamps stamps_of(auto& live, const Target& target, const Kernel& kernel,
                               const Policies& policies) {
  const run_shape& shape = runner_access::record(live).shape;
  return runner_access::with_packs(live, [&]<class Pack>(std::span<Pack> packs) {
    Pack fresh(target, kernel, policies, shape, packs[0].place(), 0);
    const std::string build =
        message("\nlanes ", sizeof(fresh.accepted) / sizeof(double), " in registers of ", register_width,
                " for ", typeid(architecture).name(), "\n");
    return stamps{message("mixwell ", version, ", format ", manifest::format, build, typeid(Kernel).name(),
                          " ", packs.size(), " ", crc32c(archived(fresh.mover))),
                  message("mixwell ", version, build, typeid(Policies).name(), " ",
                          crc32c(archived(fresh.accumulators)))};
  });
}

/// Whether the release, the format and the vector instructions are the same.
[[nodiscard]] inline bool is_same_build(const stamps& old, const stamps& now) {
  return old.sampler.starts_with(now.sampler.substr(0, now.sampler.rfind('\n') + 1));
}

/// Why a run could not go on as it was, given that the stamps differ.
[[nodiscard]] inline std::string what_changed(const stamps& old, const stamps& now) {
  if (!old.sampler.starts_with(now.sampler.substr(0, now.sampler.find('\n') + 1)))
    return "another release of mixwell";
  if (!is_same_build(old, now)) return "another instruction set or vector width";
  return old.sampler == now.sampler ? "other diagnostics" : "another kernel";
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
