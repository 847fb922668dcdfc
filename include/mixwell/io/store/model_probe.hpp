// Runs a target and its kernel from a fixed state and seed, to take their fingerprint.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include <mixwell/core/version.hpp>
#include <mixwell/io/store/crc32c.hpp>
#include <mixwell/io/store/fingerprint.hpp>
#include <mixwell/io/store/states.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// The log density at the saved states identifies every other target.
template <class Target>
concept needs_fingerprint = !continuous_target<Target> || noisy_target<Target> || density_free_target<Target>;

/// With no density and no total energy, the data are in the kernel.
template <class Target>
concept defined_by_kernel = density_free_target<Target> || requires { requires !Target::has_energy; };

/// A line for the build, on which the random numbers depend, and one for the kernel's type.
template <class Kernel>
[[nodiscard]] std::string make_fingerprint_stamp() {
  return message("mixwell ", version, " for ", typeid(architecture).name(), "\n", typeid(Kernel).name());
}

template <needs_fingerprint Target, class Kernel>
void probe_model(const Target& target, [[maybe_unused]] const Kernel& kernel, fingerprint_builder& builder) {
  // One chain, at a width for which the run is compiled anyway.
  using number = lanes<packing<Target, Kernel>::narrow_only ? narrow_width : 1>;
  typename Target::template view<number> view(target, placement{});
  generator_for<decltype(view)> random(1, 0);
  model_fingerprint& fingerprint = builder.result;
  const auto restart = [&] {
    if constexpr (continuous_target<Target>) {
      const auto values = view.restart_values();
      if (values.size() != fingerprint.state.size()) archive::damaged();
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = fingerprint.state[i];
    } else {
      view.start(random);
      auto start = view.state(0);
      const std::vector<std::byte> bytes = archived(start);
      fingerprint.start_bytes = bytes.size();
      fingerprint.start_crc = crc32c(bytes);
      fingerprint.target.add(lane_of(view.observables(), 0));
    }
  };

  if constexpr (noisy_target<Target>) {
    view.seed_noise(random);
    do {
      restart();
    } while (
        builder.add_step(fingerprint.target, std::array{(view.log_prior() + view.log_likelihood()).lane(0)}));
  } else if constexpr (defined_by_kernel<Target>) {
    auto kernel_instance = make_mover(kernel, view);
    restart();
    for (bool needs_step = true; needs_step;) {
      advance(kernel_instance, view, random, 1, frozen_phase{}, ignore_transitions{});
      if constexpr (continuous_target<Target>) {
        needs_step = builder.add_step(fingerprint.transitions, lane_of(view.values(), 0));
      } else {
        needs_step = builder.add_step(fingerprint.transitions, lane_of(view.observables(), 0));
      }
    }
  } else {
    restart();
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
