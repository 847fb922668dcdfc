// Gibbs sampling: blocks of parameters, each moved with the others held still.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include <mixwell/core/buffer.hpp>
#include <mixwell/kernel/draw.hpp>
#include <mixwell/kernel/enumerate.hpp>
#include <mixwell/kernel/gibbs/mixed_tuner.hpp>
#include <mixwell/kernel/in_turn.hpp>
#include <mixwell/kernel/update.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

/// A kernel that neither names a block nor is made of others moves everything.
template <class Kernel>
void mark_moved([[maybe_unused]] const Kernel& kernel, [[maybe_unused]] const names& all,
                heap_array<bool>& moved) {
  if constexpr (requires { kernel.moves(all); }) {
    for (const std::size_t scalar : kernel.moves(all)) moved[scalar] = true;
  } else if constexpr (requires { kernel.kernels(); }) {
    std::size_t part = 0;
    std::apply(
        [&](const auto&... each) { ((kernel.takes(part++) ? mark_moved(each, all, moved) : void()), ...); },
        kernel.kernels());
  } else {
    std::fill(moved.begin(), moved.end(), true);
  }
}

}  // namespace detail

/// A transition takes each block in turn. Blocks come from `draw`, `draw_each`, `update`, `update_each` and
/// `enumerate`; `gibbs{at_random{blocks...}}` is a random scan. Every scalar must be in some block.
template <class... Blocks>
class gibbs : public in_turn<Blocks...> {
 public:
  static constexpr const char* name = detail::gibbs_name;

  explicit gibbs(Blocks... blocks) : in_turn<Blocks...>(std::move(blocks)...) {}

  template <continuous_view View>
  [[nodiscard]] auto bind(View& view) const {
    const names& all = view.target().space().names().all;
    detail::heap_array<bool> moved(all.size());
    detail::mark_moved(*this, all, moved);
    const auto missed =
        static_cast<std::size_t>(std::find(moved.begin(), moved.end(), false) - moved.begin());
    if (missed < all.size())
      detail::refuse("gibbs: ", all.label(missed),
                     " is in no block that is ever taken, so it would never move");
    return in_turn<Blocks...>::bind(view);
  }
};

/// With no blocks named: a self-tuning random walk for each real parameter, and enumeration for the others. A
/// discrete scalar that real ones pin also moves jointly with them.
template <>
class gibbs<> : public detail::updating<random_walk> {
 public:
  static constexpr const char* name = detail::gibbs_name;

  gibbs() : updating(random_walk()) {}

  template <class Target, class T>
  [[nodiscard]] auto bind(const density_view<Target, T>& view) const {
    if constexpr (detail::discrete_target<Target>) {
      return detail::mixed_mover<Target, T>(view);
    } else {
      const auto is_omitted = [](std::size_t /*coordinate*/) { return false; };
      return detail::update_mover<random_walk, Target, T>(
          kernel(), view, detail::list_real_blocks(view.target().space(), is_omitted), name);
    }
  }

  template <class Mover>
  [[nodiscard]] auto tuner(movers_span<Mover> movers, std::optional<std::int64_t> length) const {
    if constexpr (has_joint_moves<Mover>) {
      return detail::mixed_tuner<Mover>(movers, length);
    } else {
      return updating::tuner(movers, length);
    }
  }

  template <class Mover>
  void report(movers_span<const Mover> movers, findings& found) const {
    updating::report(movers, found);
    if constexpr (has_joint_moves<Mover>) {
      density_log log;
      double accepted_count = 0;
      double proposal_count = 0;
      for (const Mover* mover : movers) {
        log += mover->joint.log;
        accepted_count +=
            detail::sum_of_lanes(mover->joint.accepted_count, mover->get_placement().reported());
        proposal_count +=
            detail::sum_of_lanes(mover->joint.proposal_count, mover->get_placement().reported());
      }
      if (!found.misses_mass) log.report(found);
      if (proposal_count > 0) detail::add_part(found, "joint move", accepted_count / proposal_count, {});
    }
  }

 private:
  template <class Mover>
  static constexpr bool has_joint_moves = requires(Mover& mover) { mover.joint; };
};

}  // namespace mixwell::inline MIXWELL_ABI
