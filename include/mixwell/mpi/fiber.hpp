// A task that can be paused at any depth, on a stack of its own.
//
// A coroutine of C++20 would need every kernel rewritten, and a thread for each of hundreds of packs, on each
// of a hundred ranks to a machine, is more than clusters allow.
#pragma once

#include <cstddef>
#include <exception>
#include <ucontext.h>
#include <utility>

#include <mixwell/core/function_ref.hpp>
#include <mixwell/mpi/fiber_stack.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// It must not be destroyed while it is paused.
class fiber {
 public:
  fiber() { prepare(); }
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;

  /// Each of these two runs the task until it pauses or ends, and throws what it throws.
  void start(const task_ref& task, std::size_t index) {
    task_ = &task;
    index_ = index;
    resume();
  }
  void resume() {
    entering = this;
    ::swapcontext(&outside_, &inside_);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  /// For the task to call.
  void pause() { ::swapcontext(&inside_, &outside_); }

  [[nodiscard]] bool idle() const { return task_ == nullptr; }

 private:
  [[gnu::noinline]] void prepare() {
    ::getcontext(&inside_);
    inside_.uc_stack.ss_sp = stack_.data();
    inside_.uc_stack.ss_size = stack_.size();
    ::makecontext(&inside_, [] { entering->serve(); }, 0);
  }

  [[noreturn]] void serve() {
    for (;;) {
      try {
        (*task_)(index_);
      } catch (...) {
        failure_ = std::current_exception();
      }
      task_ = nullptr;
      pause();
    }
  }

  static inline thread_local fiber* entering = nullptr;  // makecontext cannot pass a pointer

  fiber_stack stack_;
  ucontext_t inside_{}, outside_{};
  const task_ref* task_ = nullptr;
  std::size_t index_ = 0;
  std::exception_ptr failure_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
