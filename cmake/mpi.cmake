# mixwell::mpi is what <mixwell/mpi.hpp> needs.
option(MIXWELL_MPI "Define mixwell::mpi, which needs MPI" OFF)
if(NOT MIXWELL_MPI)
  return()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 REQUIRED COMPONENTS CXX)
mixwell_add_target(mpi mixwell::mixwell MPI::MPI_CXX)

# A test of the project's own: `program` with the further arguments, on `ranks` ranks of this machine.
function(mixwell_add_mpi_test name ranks program)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tools/on_ranks.sh ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 240 PROCESSORS ${ranks} ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE}
                                          FAIL_REGULAR_EXPRESSION "No test cases matched")
endfunction()
