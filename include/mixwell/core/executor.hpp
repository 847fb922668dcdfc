// Runs independent tasks, on several threads once they are long enough to repay it.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <memory>

#include <mixwell/core/resource_limits.hpp>
#include <mixwell/core/thread_pool.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// The clock decides only who runs a task, never what it computes. A copy starts threads of its own.
class executor {
 public:
  static constexpr std::size_t all_cores = 0;

  /// Each task may offer up to `parts` smaller ones to the other threads, by `for_each_part`.
  explicit executor(std::size_t threads = 1, std::size_t parts = 1) : threads_(threads), parts_(parts) {}
  executor(const executor& other) : threads_(other.threads_), parts_(other.parts_) {}
  executor(executor&&) noexcept = default;
  executor& operator=(const executor& other) { return *this = executor(other); }
  executor& operator=(executor&&) noexcept = default;
  ~executor() = default;

  [[nodiscard]] bool serial() const { return threads_ == 1; }

  /// Calls `task(i)` for each i below `count`. `size` says how long these tasks are beside earlier ones.
  template <std::invocable<std::size_t> Task>
  void for_each(std::size_t count, const Task& task, double size = 1) {
    run(count, detail::task_ref(&task), size, nullptr);
  }
  void for_each(std::size_t count, detail::task_ref task, double size = 1) {
    run(count, task, size, nullptr);
  }

  /// `for_each`, but inside a task of another executor it uses the idle threads of that one.
  void for_each_part(std::size_t count, detail::task_ref task) {
    run(count, task, static_cast<double>(count), detail::thread_pool::around());
  }

 private:
  // In seconds: a hand-over to a waiting thread takes about 1 µs, and starting one about 50 µs.
  static constexpr double worth_sharing = 8e-6;
  static constexpr double worth_starting = 300e-6;

  // Reading the clock would be a fifth of a cheap ensemble's step, so such tasks are timed only now and then.
  bool too_brief_to_time(double size) {
    return spent_ > 0 && seconds_per_size_ * size < worth_sharing / 4 && ++untimed_ % 17 != 0;
  }

  [[gnu::noinline]] void run(std::size_t count, detail::task_ref task, double size,
                             detail::thread_pool* around) {
    if ((serial() && around == nullptr) || count <= 1 || too_brief_to_time(size)) {
      for (std::size_t i = 0; i < count; ++i) task(i);
      return;
    }
    const double expected = seconds_per_size_ * size;
    // The very first tasks may take hours, so threads that were asked for do not wait for a measurement.
    const bool worth_it =
        spent_ == 0 ? threads_ != all_cores : expected > worth_sharing && spent_ + expected > worth_starting;
    std::size_t sharers = 1;
    const auto begin = std::chrono::steady_clock::now();
    if (!worth_it) {
      for (std::size_t i = 0; i < count; ++i) task(i);
    } else if (around != nullptr) {
      around->offer(count, task);
    } else {
      if (threads_ == all_cores) threads_ = detail::count_usable_cpus();
      sharers = std::min(threads_, count * parts_);
      if (!pool_) pool_ = std::make_unique<detail::thread_pool>();
      pool_->run(sharers, count, task);
    }
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
    spent_ += seconds;
    seconds_per_size_ = seconds * static_cast<double>(std::min(sharers, count)) / size;
  }

  std::size_t threads_, parts_;
  std::size_t untimed_ = 0;
  double spent_ = 0, seconds_per_size_ = 0;
  std::unique_ptr<detail::thread_pool> pool_;
};

}  // namespace mixwell::inline MIXWELL_ABI
