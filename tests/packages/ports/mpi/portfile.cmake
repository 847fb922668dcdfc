# CMake finds the MPI of this machine.
set(VCPKG_POLICY_EMPTY_PACKAGE enabled)
