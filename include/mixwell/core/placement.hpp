// Where a pack of lanes stands in a run.
#pragma once

#include <algorithm>
#include <cstddef>

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

class rank_link;

}  // namespace detail

/// A slot is one state that a kernel moves. The first `chains` slots are the reported chains; a kernel may
/// add others, such as hotter rungs. A pack holds consecutive slots, from lane 0 on.
struct placement {
  std::size_t first_slot = 0;
  std::size_t slots = 1;               ///< in this pack; any further lanes are idle
  std::size_t chains = 1;              ///< in the whole run
  std::size_t threads = 1;             ///< that may share this pack's calls of a `double` target
  bool helped = false;                 ///< whether the threads that run other packs may share them too
  detail::rank_link* ranks = nullptr;  ///< that share them

  /// For a function so cheap that each rank does better to call it itself.
  [[nodiscard]] placement on_every_rank() const { return {first_slot, slots, chains, threads, helped}; }

  /// How many of this pack's lanes are reported chains.
  [[nodiscard]] std::size_t reported() const {
    return std::min(slots, chains - std::min(chains, first_slot));
  }
  /// The chain that a lane is, or serves.
  [[nodiscard]] std::size_t chain(std::size_t lane) const { return (first_slot + lane) % chains; }
  /// 0 for the reported chains, 1 for the next `chains` slots, and so on. A group shares its tuning.
  [[nodiscard]] std::size_t group(std::size_t lane) const { return (first_slot + lane) / chains; }
};

}  // namespace mixwell::inline MIXWELL_ABI
