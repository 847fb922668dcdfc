# The cases run together in one launch, since all ranks must take them in the same order.
add_executable(test_mpi ranks_test.cpp)
target_link_libraries(test_mpi PRIVATE mixwell_test_support)
target_precompile_headers(test_mpi REUSE_FROM mixwell_test_support)

foreach(ranks 1 2 3)
  mixwell_add_mpi_test(mpi/on_${ranks}_ranks ${ranks} test_mpi --order decl)
endforeach()
mixwell_add_mpi_test(mpi/a_rank_ends_early 3 test_mpi [deserter])
mixwell_add_mpi_test(mpi/started_by_the_program 2 test_mpi [own])
mixwell_add_mpi_test(mpi/without_remote_atomics 3 test_mpi [calls])
set_property(TEST mpi/without_remote_atomics APPEND PROPERTY ENVIRONMENT OMPI_MCA_osc=^sm,rdma,pt2pt,ucx)

# A program of its own, because it replaces the same MPI functions as traffic.hpp.
add_executable(test_mpi_scheduling scheduling_test.cpp)
target_link_libraries(test_mpi_scheduling PRIVATE mixwell_test_support)
target_precompile_headers(test_mpi_scheduling REUSE_FROM mixwell_test_support)
add_dependencies(test_mpi test_mpi_scheduling)
mixwell_add_mpi_test(mpi/scheduling 4 test_mpi_scheduling --order decl)
