// The optional members of a kernel that every wrapper takes from the kernels inside it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include <mixwell/kernel/mover.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

template <class Kernel>
concept narrow_only_kernel = requires { requires Kernel::narrow_only; };

/// A kernel that differentiates the target, so that starts and warm-up may do so too.
template <class Kernel>
concept gradient_kernel = requires { requires Kernel::uses_gradient; };

template <class Kernel, class Target>
concept has_default_chains =
    requires(const Kernel& kernel, const Target& target) { kernel.default_chains(target); };

template <class Kernel, class Target>
concept has_default_thin =
    requires(const Kernel& kernel, const Target& target) { kernel.default_thin(target); };

/// Where the wrapped kernels differ, the most restrictive flag and the largest default hold.
template <class... Kernels>
class kernel_wrapper {
 public:
  static constexpr bool thread_safe = (thread_safe_kernel<Kernels> && ...);
  static constexpr bool narrow_only = (narrow_only_kernel<Kernels> || ...);
  static constexpr bool uses_gradient = (gradient_kernel<Kernels> || ...);
  static constexpr calling called =
      (one_chain_kernel<Kernels> || ...) ? calling::one_at_a_time : calling::in_lanes;

  template <class Target>
    requires(has_default_chains<Kernels, Target> || ...)
  [[nodiscard]] std::size_t default_chains(const Target& target) const {
    return find_maximum([&]<class Kernel>(const Kernel& kernel) -> std::size_t {
      if constexpr (has_default_chains<Kernel, Target>) return kernel.default_chains(target);
      return 0;
    });
  }

  template <class Target>
    requires(has_default_thin<Kernels, Target> || ...)
  [[nodiscard]] std::int64_t default_thin(const Target& target) const {
    return find_maximum([&]<class Kernel>(const Kernel& kernel) -> std::int64_t {
      if constexpr (has_default_thin<Kernel, Target>) return kernel.default_thin(target);
      return 0;
    });
  }

 protected:
  explicit kernel_wrapper(Kernels... kernels) : kernels_(std::move(kernels)...) {}

  [[nodiscard]] const std::tuple<Kernels...>& get_wrapped_kernels() const { return kernels_; }

 private:
  [[nodiscard]] auto find_maximum(auto get_value) const {
    return std::apply([&](const Kernels&... each) { return std::max({get_value(each)...}); }, kernels_);
  }

  std::tuple<Kernels...> kernels_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
