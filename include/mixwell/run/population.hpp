// All the slots of a run, in packs, and the barriers at which they meet.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>

#include <mixwell/core/buffer.hpp>
#include <mixwell/core/executor.hpp>
#include <mixwell/core/stateful_callable.hpp>
#include <mixwell/core/team.hpp>
#include <mixwell/run/options.hpp>
#include <mixwell/run/pack.hpp>
#include <mixwell/target/calls/call_sharer.hpp>

namespace mixwell::inline MIXWELL_ABI {
namespace detail {

template <class Kernel>
[[nodiscard]] std::size_t slots_for([[maybe_unused]] const Kernel& kernel, std::size_t chains,
                                    [[maybe_unused]] const auto& target) {
  std::size_t slots = chains;
  if constexpr (requires { kernel.slots(chains); }) slots = kernel.slots(chains);
  if constexpr (requires { kernel.slots(chains, target); }) slots = kernel.slots(chains, target);
  require(slots >= chains, "a kernel's slots must include the ", chains, " chains, got ", slots);
  return slots;
}

/// Whether the population's copy of the kernel is saved. Only `exchange` can change that copy.
template <class Kernel, class Population>
concept has_exchange_state =
    has_serialize<Kernel> ||
    (exchanging_kernel<Kernel> &&
     (std::is_trivially_copyable_v<Kernel> ||
      !requires(const Kernel& kernel, Population& population) { kernel.exchange(population); }));

}  // namespace detail

/// What a kernel's `exchange` is given. Threads and ranks take whole packs or single calls, so their number
/// changes no result. Every rank holds all the packs.
template <lane_number T, target Target, class Kernel, diagnostic... Diagnostics>
class population {
 public:
  using number = T;
  using pack_type = detail::pack<T, Target, Kernel, Diagnostics...>;

  population(const Target& target, const Kernel& kernel, const std::tuple<Diagnostics...>& policies,
             const run_shape& shape, const detail::run_settings& settings)
      : kernel_(kernel),
        slots_(detail::slots_for(kernel, shape.chains, target)),
        chains_(shape.chains),
        seed_(settings.seed),
        ranks_(settings.ranks.link) {
    constexpr bool safe = Target::called == calling::in_lanes && detail::thread_safe_kernel<Kernel>;
    const std::size_t threads = settings.threads.value_or(safe ? executor::all_cores : 1);
    const std::size_t count = (slots_ + T::width - 1) / T::width;
    placement place{.chains = chains_};
    if (ranks_ != nullptr && detail::shares_calls<Target, T>) {
      place.ranks = ranks_;
    } else if (threads > 1 && T::width > 1 && Target::called == calling::lane_by_lane) {
      place.helped = count > 1;
      place.threads = count > 1 ? 1 : threads;
    }
    executor_ = executor(threads, place.helped ? T::width : 1);
    if (ranks_ != nullptr) ranks_->adopt(count, T::width, threads);
    constexpr double copies_of_state = 8;
    const double bytes_each = sizeof(pack_type) + (copies_of_state * sizeof(T) * shape.quantities->size());
    detail::require_memory(bytes_each * count, "these chains", "run fewer");
    packs_ = {count, [&](std::size_t index) {
                place.first_slot = index * T::width;
                place.slots = std::min(T::width, slots_ - place.first_slot);
                return pack_type(target, kernel, policies, shape, place, seed_);
              }};
  }

  [[nodiscard]] std::size_t slots() const { return slots_; }
  [[nodiscard]] std::size_t chains() const { return chains_; }
  [[nodiscard]] const Kernel& kernel() const {
    if constexpr (detail::exchanging_kernel<Kernel>) {
      return kernel_.get();
    } else {
      return kernel_;
    }
  }
  [[nodiscard]] std::span<pack_type> packs() { return packs_; }
  [[nodiscard]] std::span<const pack_type> packs() const { return packs_; }

  /// The view that holds a slot, in lane `lane(slot)`.
  [[nodiscard]] auto& view(std::size_t slot) { return packs_[slot / T::width].view; }
  [[nodiscard]] static std::size_t lane(std::size_t slot) { return slot % T::width; }

  /// Untempered, and on the declared scale.
  [[nodiscard]] double log_density(std::size_t slot) {
    return view(slot).log_prior().lane(lane(slot)) + view(slot).log_likelihood().lane(lane(slot));
  }

  void swap_states(std::size_t slot, std::size_t other) {
    view(slot).swap_state(lane(slot), view(other), lane(other));
  }

  /// Random numbers that belong to no chain.
  [[nodiscard]] generator& random() { return random_; }

  /// Calls `task(pack)` for every pack, on the run's threads and ranks. It may change only what the pack's
  /// `serialize` lists. `size` is its length in transitions.
  void for_each_pack(const std::invocable<pack_type&> auto& task, std::int64_t size = 1) {
    const auto by_index = [&](std::size_t i) { task(packs_[i]); };
    spread(detail::task_ref(&by_index), static_cast<double>(size), nullptr);
  }

  /// `measure(pack)` of every pack, worked out on the run's threads and ranks.
  template <std::invocable<const pack_type&> Measure>
  [[nodiscard]] auto survey(const Measure& measure) {
    detail::heap_array<std::invoke_result_t<Measure, const pack_type&>> found(packs_.size());
    const auto task = [&](std::size_t i) { found[i] = measure(packs()[i]); };
    const auto list = [&](std::size_t i, archive& archive) { archive(found[i]); };
    const detail::transfer_ref outcome(&list);
    spread(detail::task_ref(&task), 1, &outcome);
    return found;
  }

  [[nodiscard]] bool over_ranks() const { return ranks_ != nullptr; }
  /// Over ranks, a pack's accumulators are up to date only on the rank that moves it, until this is called.
  void gather(findings& found) const {
    if (ranks_ != nullptr) ranks_->gather(slots_, found);
  }

  [[nodiscard]] detail::heap_array<typename pack_type::mover_type*> movers() {
    return {packs_.size(), [&](std::size_t i) { return &packs_[i].mover; }};
  }

  /// Calls `move(pack, n)` on every pack, and returns n: at most `most`, and no further than the next
  /// barrier. A kernel's exchanges come before transitions 0, k, 2k, ..., with every slot at rest.
  std::int64_t advance(std::int64_t most, const auto& move) {
    require_whole();
    midway_ = true;
    // Barriers are close at first, so that the executor soon learns whether threads would pay.
    std::int64_t interval =
        std::clamp<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(transitions_)), 128, 8192);
    if constexpr (detail::exchanging_kernel<Kernel>) {
      interval = kernel().exchange_interval();
      if (transitions_ % interval == 0) kernel_.get().exchange(*this);
    }
    const std::int64_t count = std::min(most, interval - (transitions_ % interval));
    for_each_pack([&](pack_type& each) { move(each, count); }, count);
    transitions_ += count;
    midway_ = false;
    return count;
  }

  /// An exception leaves some packs ahead of others, and some draws unwritten.
  void require_whole() const {
    detail::require(!midway_,
                    "these chains were interrupted by an exception; go on from an earlier copy of them");
  }

  void serialize(archive& archive) {
    require_whole();
    if (archive.count(packs_.size()) != packs_.size()) archive::damaged();
    archive(packs_, transitions_, random_);
    if constexpr (detail::has_exchange_state<Kernel, population>) kernel_.serialize(archive);
  }

 private:
  void spread(detail::task_ref task, double size, const detail::transfer_ref* outcome) {
    if (ranks_ == nullptr) {
      executor_.for_each(packs_.size(), task, size);
    } else {
      ranks_->for_each_pack(packs_.data(), task, size, outcome);
    }
  }

  std::conditional_t<detail::exchanging_kernel<Kernel>, detail::stateful_callable<Kernel, true>, Kernel>
      kernel_;
  detail::heap_array<pack_type> packs_;
  executor executor_;
  std::size_t slots_, chains_;
  std::uint64_t seed_;
  detail::rank_link* ranks_;
  generator random_{seed_, slots_ + wide_width};
  std::int64_t transitions_ = 0;
  bool midway_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI
