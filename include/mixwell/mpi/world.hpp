// Starts and ends MPI for a program that does not do so itself.
#pragma once

#include <memory>

#include <mixwell/mpi/channel.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Its channel lasts until the program ends, so a rank that ends early, even before a run, tells those that
/// would wait for it.
class world {
 public:
  world(const world&) = delete;
  world& operator=(const world&) = delete;

  /// Null if the program had started MPI. That can be done only once in a process, hence the static.
  [[nodiscard]] static channel* own_channel() {
    static const world only;
    return only.channel_.get();
  }

 private:
  world() {
    if (ask_mpi(MPI_Initialized) != 0) return;
    static_cast<void>(ask_mpi(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_SERIALIZED));
    channel_ = std::make_unique<channel>(MPI_COMM_WORLD);
  }
  ~world() {
    if (!channel_) return;
    channel_.reset();
    if (!mpi_has_ended()) MPI_Finalize();
  }

  std::unique_ptr<channel> channel_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
