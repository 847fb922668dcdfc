// Chooses how many chains share a pack, from the target, the options and the build, and never from the
// threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/run/population.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Holds one `Engine<lanes<W>>`, for a W of `Widths` chosen at run time. It is assignable whatever that
/// holds.
template <template <class> class Engine, std::size_t... Widths>
class one_width {
 public:
  one_width() = default;
  one_width(const one_width& other) {
    other.visit([&]<class E>(const E& engine) {
      std::get<std::unique_ptr<E>>(engines_) = std::make_unique<E>(engine);
    });
  }
  one_width(one_width&&) noexcept = default;
  one_width& operator=(const one_width& other) {
    *this = one_width(other);
    return *this;
  }
  one_width& operator=(one_width&&) noexcept = default;
  ~one_width() = default;

  void emplace(std::size_t width, const auto&... arguments) {
    const auto make = [&]<class E>(std::unique_ptr<E>& engine) {
      engine = std::make_unique<E>(arguments...);
    };
    ((width == Widths ? make(std::get<holder<Widths>>(engines_)) : void()), ...);
  }

  decltype(auto) visit(auto&& visitor) { return visit_from<0>(visitor); }
  decltype(auto) visit(auto&& visitor) const {
    return visit_from<0>([&](const auto& engine) -> decltype(auto) { return visitor(engine); });
  }

 private:
  template <std::size_t Width>
  using holder = std::unique_ptr<Engine<lanes<Width>>>;

  template <std::size_t Index>
  decltype(auto) visit_from(auto&& visitor) const {
    if constexpr (Index + 1 < sizeof...(Widths)) {
      if (!std::get<Index>(engines_)) return visit_from<Index + 1>(visitor);
    }
    return visitor(*std::get<Index>(engines_));
  }

  std::tuple<holder<Widths>...> engines_;
};

/// Each width is compiled separately, so there are at most three.
template <target Target, class Kernel>
struct packing {
  using kernel_type = Kernel;

  static constexpr bool single_only = Target::called == calling::one_at_a_time || one_chain_kernel<Kernel>;
  static constexpr bool interleaves = continuous_target<Target> && Target::called == calling::in_lanes &&
                                      wide_width > narrow_width &&
                                      !requires { requires Target::interleaves_rows; };

  /// A kernel may ask for ordinary packs alone, to be compiled once.
  static constexpr bool narrow_only = !single_only && requires { requires Kernel::narrow_only; };

  template <template <class> class Engine>
  using one_of =
      std::conditional_t<single_only || narrow_only, one_width<Engine, narrow_only ? narrow_width : 1>,
                         std::conditional_t<interleaves, one_width<Engine, 1, narrow_width, wide_width>,
                                            one_width<Engine, 1, narrow_width>>>;

  [[nodiscard]] static std::size_t width(const Target& target, const Kernel& kernel, std::size_t chains) {
    const std::size_t slots = slots_for(kernel, chains, target);
    if (narrow_only) return narrow_width;
    if (single_only || slots == 1) return 1;
    if constexpr (interleaves) {
      // Wide packs pay if they add few idle lanes, and while their state stays in the first-level cache.
      constexpr std::size_t most_scalars = 32;
      const std::size_t idle = (wide_width - (slots % wide_width)) % wide_width;
      if (idle < std::max(narrow_width, slots / 8) && slots > narrow_width &&
          target.space().size() <= most_scalars)
        return wide_width;
    }
    return narrow_width;
  }
};

/// Whether the default number of chains is known to give packs of `narrow_width`, one of several widths.
template <class Target, class Kernel>
concept usually_narrow =
    !packing<Target, Kernel>::single_only && !packing<Target, Kernel>::narrow_only &&
    !requires(const Kernel& kernel, const Target& target) { kernel.default_chains(target); } &&
    !requires(const Kernel& kernel, const Target& target) { kernel.slots(std::size_t{1}, target); } &&
    !requires(const Kernel& kernel) { kernel.slots(std::size_t{1}); };

/// Stands for such a kernel in a run with that number, so that the other widths are not compiled.
template <class Kernel>
struct on_usual_chains;

template <target Target, class Kernel>
struct packing<Target, on_usual_chains<Kernel>> {
  using kernel_type = Kernel;

  template <template <class> class Engine>
  using one_of = one_width<Engine, narrow_width>;

  [[nodiscard]] static std::size_t width(const auto&... /*known*/) { return narrow_width; }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
