// Threads that share out numbered tasks, and the smaller tasks that those offer.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <mixwell/core/function_ref.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

class thread_pool {
 public:
  thread_pool() = default;
  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  ~thread_pool() {
    stopping_ = true;
    wake();
    for (std::thread& worker : workers_) worker.join();
  }

  /// The pool whose `run` gave this thread its task, if any.
  [[nodiscard]] static thread_pool* around() { return enclosing; }

  /// Runs tasks 0 to `count` - 1 on `threads` threads, the caller's among them. Each takes the next task when
  /// it is free. After an exception no more are begun, and the one from the lowest task is thrown here.
  void run(std::size_t threads, std::size_t count, task_ref task) {
    while (workers_.size() + 1 < threads) workers_.emplace_back([this] { work(); });
    outer_.begin(count, task);
    wake();
    take_tasks();
    finish(outer_);
  }

  /// The same from inside a task of `run`, with the help of the threads that have run out of those.
  void offer(std::size_t count, task_ref task) {
    job inner;
    inner.begin(count, task);
    {
      const std::lock_guard lock(mutex_);
      job** last = &offers_;
      while (*last != nullptr) last = &(*last)->next;
      *last = &inner;
      offered_ += count;
      changed_.notify_all();
    }
    finish(inner);
  }

 private:
  struct job {
    const task_ref* task = nullptr;
    std::size_t count = 0;
    std::atomic<std::size_t> untaken = 0, unfinished = 0, failed_task = 0;
    std::exception_ptr failure;
    job* next = nullptr;  // among the offers

    void begin(std::size_t tasks, const task_ref& given) {
      task = &given;
      failed_task = unfinished = count = tasks;
      untaken = tasks;
    }
  };

  void work() {
    while (!stopping_) {
      take_tasks();
      take_offer(nullptr);
      await([this] { return outer_.untaken > 0 || offered_ > 0 || stopping_; });
    }
  }

  void finish(job& own) {
    while (own.unfinished > 0) {
      take_offer(&own);
      await([&] { return own.unfinished == 0 || offered_ > 0; });
    }
    if (own.failure) std::rethrow_exception(std::exchange(own.failure, nullptr));
  }

  void take_tasks() {
    for (std::size_t left = outer_.untaken; left > 0; left = outer_.untaken) {
      if (outer_.untaken.compare_exchange_weak(left, left - 1)) attempt(outer_, outer_.count - left);
    }
  }

  /// One task: of `own` if that has any on offer, or else of the oldest offer.
  void take_offer(const job* own) {
    if (offered_ == 0) return;
    std::unique_lock lock(mutex_);
    job** place = &offers_;
    while (*place != nullptr && *place != own) place = &(*place)->next;
    if (*place == nullptr) place = &offers_;
    job* const chosen = *place;
    if (chosen == nullptr) return;
    const std::size_t left = chosen->untaken--;
    if (left == 1) *place = chosen->next;
    --offered_;
    lock.unlock();
    attempt(*chosen, chosen->count - left);
  }

  void attempt(job& of, std::size_t index) {
    thread_pool* const before = std::exchange(enclosing, &of == &outer_ ? this : nullptr);
    try {
      if (index < of.failed_task) (*of.task)(index);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (index < of.failed_task) {
        of.failed_task = index;
        of.failure = std::current_exception();
      }
    }
    enclosing = before;
    if (--of.unfinished == 0) wake();
  }

  // Waking a sleeping thread takes longer than many a step, so it stays awake for a while first.
  void await(auto ready) {
    if (ready()) return;
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (!ready()) {
      if (std::chrono::steady_clock::now() < bedtime) {
        std::this_thread::yield();
      } else {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, ready);
      }
    }
  }

  void wake() {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  static inline thread_local thread_pool* enclosing = nullptr;

  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  job outer_;
  job* offers_ = nullptr;  // those with tasks untaken, oldest first
  std::atomic<std::size_t> offered_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
