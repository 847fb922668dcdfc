// Shares out the single calls of a `double` target.
//
// Every rank moves every pack, which is cheap. A pack pauses when it wants its density. Once all have paused
// or finished, their calls make one round: each goes to the next rank and thread that is free, and then all
// ranks get all results. No point and no state is ever sent.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include <mixwell/core/team.hpp>
#include <mixwell/core/thread_pool.hpp>
#include <mixwell/mpi/digest.hpp>
#include <mixwell/mpi/fiber.hpp>
#include <mixwell/mpi/outcomes.hpp>
#include <mixwell/simd/lanes.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class call_pool {
 public:
  call_pool(channel& ranks, std::size_t threads) : ranks_(&ranks), threads_(threads) {
    require(threads == 1 || ask_mpi(MPI_Query_thread) >= MPI_THREAD_SERIALIZED,
            "for .threads within ranks, start MPI with MPI_THREAD_SERIALIZED, or leave that to mixwell::mpi");
  }

  void for_each_pack(std::size_t count, task_ref task) {
    if (count == 1) return task(0);
    try {
      std::size_t busy = 0;
      for (std::size_t i = 0; i < count; ++i) {
        if (busy == fibers_.size()) fibers_.emplace_back();
        running_ = &fibers_[busy];
        running_->start(task, i);
        if (!running_->idle()) ++busy;
      }
      while (!round_.empty()) {
        play_round();
        resume_all();
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    // Outside the handler, because all fibers share the thread's record of the exceptions being handled.
    if (failure_) unwind();
    running_ = nullptr;
  }

  void share(const lane_calls& calls) {
    if (!failure_) {
      for (std::size_t i = 0; i < calls.lanes.size(); ++i) round_.push_back({&calls, i});
      if (running_ == nullptr) return play_round();
      auto*& scope = surviving_lanes<lanes<narrow_width>::mask>;
      auto* const own = std::exchange(scope, nullptr);
      running_->pause();
      scope = own;
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct call {
    const lane_calls* pack;
    std::size_t index;
  };

  void resume_all() {
    for (fiber& each : fibers_) {
      running_ = &each;
      if (!each.idle()) each.resume();
    }
  }

  /// Each paused pack wakes to the exception.
  [[noreturn]] void unwind() {
    while (!std::ranges::all_of(fibers_, &fiber::idle)) {
      try {
        resume_all();
      } catch (...) {  // NOLINT(bugprone-empty-catch): it is the one thrown below
      }
    }
    running_ = nullptr;
    round_.clear();
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void play_round() {
    const std::vector<call> calls = std::exchange(round_, {});
    const std::uint64_t points = digest_of(calls);
    std::vector<std::uint32_t> taken;
    const auto work = [&](std::size_t /*thread*/) { take_calls(calls, taken); };
    pool_.run(std::min(threads_, calls.size()), threads_, task_ref(&work));
    const auto result = [&](std::size_t i, archive& both_ways) {
      calls[i].pack->transfer(calls[i].index, both_ways);
    };
    exchange_outcomes(*ranks_, topic::calls, points, calls.size(), taken, transfer_ref(&result));
  }

  void take_calls(const std::vector<call>& calls, std::vector<std::uint32_t>& taken) {
    try {
      for (;;) {
        std::unique_lock lock(mutex_);
        const std::size_t i = ranks_->tasks().next(calls.size());
        if (i >= calls.size()) return;
        taken.push_back(static_cast<std::uint32_t>(i));
        lock.unlock();
        calls[i].pack->call(calls[i].index);
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      ranks_->tasks().cancel(calls.size());
      throw;
    }
  }

  /// A result is right for another rank only if that had the very same point.
  [[nodiscard]] static std::uint64_t digest_of(const std::vector<call>& calls) {
    digest all;
    for (const auto& [pack, index] : calls) {
      for (std::size_t i = pack->lanes[index]; i < pack->points.size(); i += pack->width)
        all.add_bits(pack->points[i]);
    }
    return all.value;
  }

  channel* ranks_;
  std::size_t threads_;
  std::deque<fiber> fibers_;
  fiber* running_ = nullptr;
  std::vector<call> round_;
  std::exception_ptr failure_;
  std::mutex mutex_;
  thread_pool pool_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
