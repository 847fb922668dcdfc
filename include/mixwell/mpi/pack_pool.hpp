// Shares out whole packs, for targets in lanes and custom states.
//
// Between two barriers only a pack's owner moves it. Then its states, tuning and generators go to all ranks,
// so that each can do the work of the barrier. Accumulators may grow with the run, so they stay with the
// owner until a fit is wanted.
#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <mixwell/core/executor.hpp>
#include <mixwell/core/team.hpp>
#include <mixwell/mpi/outcomes.hpp>
#include <mixwell/mpi/owners.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

enum class pack_part : std::uint8_t { moved, accumulators };

/// Saves or loads part of one pack of an array.
using pack_transfer = void (*)(void* packs, std::size_t index, pack_part part, archive& archive);

class pack_pool {
 public:
  pack_pool(channel& ranks, std::size_t packs, pack_transfer transfer, std::size_t threads)
      : ranks_(&ranks), transfer_(transfer), executor_(threads), costs_(packs) {
    // Neighbours, such as the rungs of a ladder, cost much the same.
    for (std::size_t i = 0; i < packs; ++i) owners_.push_back(i % ranks.size());
  }

  void for_each_pack(void* packs, task_ref task, double size, const transfer_ref* outcome) {
    packs_ = packs;
    const auto moved = [&](std::size_t pack, archive& both_ways) {
      both_ways(costs_[pack]);
      transfer_(packs_, pack, pack_part::moved, both_ways);
    };
    // A new owner needs the accumulators. At doubling intervals, that adds a constant to the traffic per
    // step.
    if (outcome == nullptr) {
      ++passes_;
      if (passes_ >= 8 && std::has_single_bit(passes_)) rebalance();
    }
    std::vector<std::uint32_t> own;
    for (std::uint32_t pack = 0; pack < owners_.size(); ++pack) {
      if (owners_[pack] == ranks_->rank()) own.push_back(pack);
    }
    const auto timed = [&](std::size_t i) {
      const auto begin = std::chrono::steady_clock::now();
      task(own[i]);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - begin;
      if (outcome == nullptr) costs_[own[i]][passes_ % 2] += taken.count();
    };
    executor_.for_each(own.size(), timed, size);
    exchange_outcomes(*ranks_, topic::packs, passes_, owners_.size(), own,
                      outcome == nullptr ? transfer_ref(&moved) : *outcome);
    scattered_ = scattered_ || outcome == nullptr;
  }

  void gather_accumulators() {
    if (!std::exchange(scattered_, false)) return;
    for (std::size_t pack = 0; pack < owners_.size(); ++pack) copy_accumulators(pack);
  }

 private:
  void copy_accumulators(std::size_t pack) {
    const bool mine = owners_[pack] == ranks_->rank();
    archive saving;
    if (mine) transfer_(packs_, pack, pack_part::accumulators, saving);
    std::vector<std::byte> bytes = std::move(saving).bytes();
    ranks_->broadcast(bytes, owners_[pack]);
    archive loading(bytes);
    if (!mine) transfer_(packs_, pack, pack_part::accumulators, loading);
  }

  void rebalance() {
    std::vector<std::size_t> next = balanced_owners(owners_, costs_, ranks_->size());
    for (std::size_t pack = 0; pack < owners_.size(); ++pack) {
      if (scattered_ && next[pack] != owners_[pack]) copy_accumulators(pack);
      costs_[pack] = {};
    }
    owners_ = std::move(next);
  }

  channel* ranks_;
  void* packs_ = nullptr;
  pack_transfer transfer_;
  executor executor_;
  std::vector<std::size_t> owners_;
  std::vector<pack_seconds> costs_;  // since the last rebalancing, and the same on all ranks
  std::uint64_t passes_ = 0;
  bool scattered_ = false;  // whether only a pack's owner has its accumulators
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
