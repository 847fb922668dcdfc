// Gives every rank what the tasks of the others have made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/team.hpp>
#include <mixwell/mpi/channel.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// `own` has the indices of the tasks that this rank ran. Throws on every rank unless each of the
/// `task_count` tasks ran exactly once.
inline void exchange_outcomes(channel& ranks, topic about, std::uint64_t digest, std::size_t task_count,
                              std::span<const std::uint32_t> own, transfer_ref transfer) {
  std::vector<std::uint32_t> run_counts(task_count);
  archive saving;
  for (std::uint32_t task : own) {
    ++run_counts.at(task);
    saving(task);
    transfer(task, saving);
  }
  ranks.gather(about, digest, std::move(saving).bytes());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (rank == ranks.rank()) continue;
    for (archive loading(ranks.part(rank)); !loading.exhausted();) {
      std::uint32_t task = 0;
      loading(task);
      ++run_counts.at(task);
      transfer(task, loading);
    }
  }
  for (std::size_t task = 0; task < task_count; ++task) {
    if (run_counts[task] == 1) continue;
    throw rank_error(
        message("mpi: task ", task, " of ", task_count, " ran ", run_counts[task],
                " times instead of once, so this MPI library's one-sided atomics are faulty. "
                "Select another one-sided component, or disable them (Open MPI: --mca osc ^rdma)"));
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
