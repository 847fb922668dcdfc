# A user's project, which finds mixwell wherever `cmake --install`, Conan or vcpkg has put it.
cmake_minimum_required(VERSION 4.4)
project(test_package LANGUAGES CXX)
enable_testing()

set(COMPONENTS "" CACHE STRING "The optional parts to try: io, mpi or both")
find_package(mixwell 0.1 CONFIG REQUIRED COMPONENTS ${COMPONENTS})

add_executable(core core.cpp)
target_link_libraries(core PRIVATE mixwell::native)
add_test(NAME core COMMAND core)

foreach(component IN LISTS COMPONENTS)
  add_executable(with_${component} ${component}.cpp)
  target_link_libraries(with_${component} PRIVATE mixwell::${component})
  add_test(NAME ${component} COMMAND with_${component})
endforeach()
