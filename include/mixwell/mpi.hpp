// Runs over several processes or machines. It needs MPI, and is not part of mixwell.hpp.
#pragma once

#include <mixwell/mpi/ranks.hpp>
#include <mixwell/mpi/sample.hpp>
