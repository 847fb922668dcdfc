// Deals numbered tasks to whichever rank is free, from a counter that all can reach.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <mixwell/mpi/communicator.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Before version 5, Open MPI's osc/rdma names a window's shared-memory file after the communicator's context
/// ID, which disjoint communicators can share (github.com/open-mpi/ompi/issues/9492).
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
inline constexpr bool window_files_can_collide = true;
#else
inline constexpr bool window_files_can_collide = false;
#endif

/// The largest number of `ranks` that share a node. Collective.
[[nodiscard]] inline std::size_t count_max_ranks_per_node(const communicator& ranks) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(ranks.get(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank_count = ask_mpi(MPI_Comm_size, node);
  MPI_Comm_free(&node);
  MPI_Allreduce(MPI_IN_PLACE, &rank_count, 1, MPI_INT, MPI_MAX, ranks.get());
  return static_cast<std::size_t>(rank_count);
}

/// The counter lies on rank 0 and is read by one-sided atomics, so no rank is set aside to hand out work. On
/// a network for which MPI has none, or where windows can collide, the ranks take tasks in turn.
class tickets {
 public:
  explicit tickets(const communicator& ranks) : rank_(ranks.rank()), size_(ranks.size()) {
    const std::size_t ranks_per_node = count_max_ranks_per_node(ranks);
    const bool is_on_one_node = ranks_per_node == size_;
    const bool is_subset = std::cmp_less(size_, ask_mpi(MPI_Comm_size, MPI_COMM_WORLD));
    // osc/rdma creates that file only for several ranks on a node, and never serves a shared window.
    if (window_files_can_collide && is_subset && ranks_per_node > 1 && !is_on_one_node) return;
    const auto allocate_window = is_on_one_node ? MPI_Win_allocate_shared : MPI_Win_allocate;
    std::int64_t* counter = nullptr;
    MPI_Comm_set_errhandler(ranks.get(), MPI_ERRORS_RETURN);
    const int status = allocate_window(sizeof(*counter), sizeof(*counter), MPI_INFO_NULL, ranks.get(),
                                       static_cast<void*>(&counter), &window_);
    int failed = status == MPI_SUCCESS ? 0 : 1;
    MPI_Comm_set_errhandler(ranks.get(), MPI_ERRORS_ARE_FATAL);
    if (failed == 0) {
      *counter = 0;
      MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
      MPI_Win_sync(window_);
    }
    MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, ranks.get());
    counted_ = failed == 0;
  }
  tickets(const tickets&) = delete;
  tickets& operator=(const tickets&) = delete;
  ~tickets() {
    if (!counted_ || mpi_has_ended()) return;
    MPI_Win_unlock_all(window_);
    MPI_Win_free(&window_);
  }

  /// A task that no rank has had since the last meeting, or else at least `count`. A rank's first needs no
  /// message.
  [[nodiscard]] std::size_t next(std::size_t count) {
    const std::size_t turn = taken_++;
    return turn == 0 || count <= size_ || !counted_ ? rank_ + (turn * size_) : size_ + add(1);
  }

  /// Spares all ranks the tasks that are left.
  void cancel(std::size_t count) {
    taken_ += count;
    if (counted_) add(static_cast<std::int64_t>(count));
  }

  /// The counter is never reset. Its value at a meeting is the largest that any rank has `seen`.
  [[nodiscard]] std::int64_t seen() const { return seen_; }
  void restart(std::int64_t counter) {
    first_ = seen_ = counter;
    taken_ = 0;
  }

 private:
  std::size_t add(std::int64_t step) {
    std::int64_t before = 0;
    MPI_Fetch_and_op(&step, &before, MPI_INT64_T, 0, 0, MPI_SUM, window_);
    MPI_Win_flush(0, window_);
    seen_ = std::max(seen_, before + step);
    return static_cast<std::size_t>(before - first_);
  }

  MPI_Win window_ = MPI_WIN_NULL;
  std::size_t rank_, size_, taken_ = 0;
  std::int64_t first_ = 0, seen_ = 0;
  bool counted_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
