// A communicator of our own, so that no message of ours meets one of the user's.
#pragma once

#include <cstddef>

// MPI's C++ bindings left the standard in 2012, and would need a library of their own.
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>  // IWYU pragma: export

#include <mixwell/core/abi.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

/// Calls one of MPI's functions that answer through an `int*`.
[[nodiscard]] int ask_mpi(auto question, auto... arguments) {
  int answer = 0;
  question(arguments..., &answer);
  return answer;
}

[[nodiscard]] inline bool mpi_has_ended() { return ask_mpi(MPI_Finalized) != 0; }

/// An error in MPI itself ends all ranks, since they could not be told of it.
class communicator {
 public:
  explicit communicator(MPI_Comm parent)
      : rank_(static_cast<std::size_t>(ask_mpi(MPI_Comm_rank, parent))),
        size_(static_cast<std::size_t>(ask_mpi(MPI_Comm_size, parent))) {
    MPI_Comm_dup(parent, &handle_);
    MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
  }
  communicator(const communicator&) = delete;
  communicator& operator=(const communicator&) = delete;
  ~communicator() {
    if (!mpi_has_ended()) MPI_Comm_free(&handle_);
  }

  [[nodiscard]] MPI_Comm get() const { return handle_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  std::size_t rank_, size_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
