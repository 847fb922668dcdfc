// Counts what a rank asks of MPI, through MPI's profiling interface. For one source file of a program.
#pragma once

#include <mixwell/mpi/communicator.hpp>

namespace mixwell::test {

struct traffic {
  double collectives = 0, atomics = 0;
  double bytes = 0;  ///< that the collectives deliver to this rank

  /// Of the calls that `action` makes.
  static traffic of(const auto& action) {
    total() = {};
    action();
    return total();
  }
  static traffic& total() {
    static traffic so_far;
    return so_far;
  }

  void add(int count, MPI_Datatype type) {
    collectives += 1;
    bytes += static_cast<double>(count) * detail::ask_mpi(MPI_Type_size, type);
  }
};

}  // namespace mixwell::test

// NOLINTBEGIN(misc-definitions-in-headers,readability-identifier-naming,readability-inconsistent-*)
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm ranks) {
  mixwell::test::traffic::total().add(count, type);
  return PMPI_Allreduce(from, to, count, type, operation, ranks);
}

int MPI_Bcast(void* values, int count, MPI_Datatype type, int root, MPI_Comm ranks) {
  mixwell::test::traffic::total().add(count, type);
  return PMPI_Bcast(values, count, type, root, ranks);
}

int MPI_Allgather(const void* from, int count, MPI_Datatype type, void* to, int each, MPI_Datatype to_type,
                  MPI_Comm ranks) {
  mixwell::test::traffic::total().add(each * mixwell::detail::ask_mpi(MPI_Comm_size, ranks), to_type);
  return PMPI_Allgather(from, count, type, to, each, to_type, ranks);
}

int MPI_Allgatherv(const void* from, int count, MPI_Datatype type, void* to, const int* counts,
                   const int* offsets, MPI_Datatype to_type, MPI_Comm ranks) {
  const int last = mixwell::detail::ask_mpi(MPI_Comm_size, ranks) - 1;
  mixwell::test::traffic::total().add(offsets[last] + counts[last], to_type);
  return PMPI_Allgatherv(from, count, type, to, counts, offsets, to_type, ranks);
}

int MPI_Fetch_and_op(const void* step, void* before, MPI_Datatype type, int rank, MPI_Aint place,
                     MPI_Op operation, MPI_Win window) {
  mixwell::test::traffic::total().atomics += 1;
  return PMPI_Fetch_and_op(step, before, type, rank, place, operation, window);
}
// NOLINTEND(misc-definitions-in-headers,readability-identifier-naming,readability-inconsistent-*)
