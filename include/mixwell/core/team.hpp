// The processes that share a run. Each holds the whole of it and takes the same course; only the expensive
// work is shared out. mpi/ implements the link between them, so that nothing else needs MPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <mixwell/core/archive.hpp>
#include <mixwell/core/findings.hpp>
#include <mixwell/core/function_ref.hpp>
#include <mixwell/core/if_used.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Saves or loads what the task with this number has made.
using transfer_ref = function_ref<std::size_t, archive&>;

/// The calls of a `double` function that one pack wants now. Tasks are numbered as `lanes` is.
struct lane_calls {
  std::span<const std::uint8_t> lanes;
  task_ref call;
  transfer_ref transfer;
  std::span<const double> points;  ///< by scalar, and then by lane
  std::size_t width;
};

/// Every rank must make the same calls in the same order, except of `leads`. Any of those throws
/// if another rank has failed.
class rank_link {
 public:
  rank_link(const rank_link&) = delete;
  rank_link& operator=(const rank_link&) = delete;

  [[nodiscard]] virtual bool leads() const = 0;
  virtual std::int64_t largest(std::int64_t value) = 0;
  virtual void copy_from_leader(std::vector<std::byte>& bytes) = 0;

  /// Prepares for new packs, whose type the link knows from their width. Each rank may use `threads`.
  virtual void adopt(std::size_t packs, std::size_t width, std::size_t threads) = 0;
  /// Afterwards every rank has the packs as the tasks left them, but for their accumulators. If there is an
  /// `outcome`, the tasks must leave the packs alone, and every rank has that.
  virtual void for_each_pack(void* packs, task_ref task, double size, const transfer_ref* outcome) = 0;
  /// Gives every rank the accumulators too, and notes if there is too little work to go round.
  virtual void gather(std::size_t slots, findings& found) = 0;
  /// Returns with the results of all of them.
  virtual void share(const lane_calls& calls) = 0;

 protected:
  rank_link() = default;
  ~rank_link() = default;
};

/// Makes the decisions that hang on a clock, a signal or a disk the same on all ranks. With no link it is a
/// team of one.
struct team {
  rank_link* link = nullptr;

  /// One rank reports progress, judges the draws and writes the store.
  [[nodiscard]] bool leads() const { return link == nullptr || link->leads(); }
  [[nodiscard]] std::int64_t largest(std::int64_t value) const {
    return link == nullptr ? value : link->largest(value);
  }
  [[nodiscard]] bool any(bool value) const { return largest(value ? 1 : 0) > 0; }

  /// Gives every rank the leader's values.
  template <class... Values>
  void follow_leader(Values&... values) const {
    const auto list = [&](archive& both_ways) { both_ways(values...); };
    if (link != nullptr) copy(function_ref<archive&>(&list));
  }

 private:
  template <class = if_used>
  [[gnu::noinline]] void copy(function_ref<archive&> list) const {
    archive saving;
    if (leads()) list(saving);
    std::vector<std::byte> bytes = std::move(saving).bytes();
    link->copy_from_leader(bytes);
    archive loading(bytes);
    if (!leads()) list(loading);
  }
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
