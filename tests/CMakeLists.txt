# Files are found by their place and name, so a new one needs no change here.
mixwell_use_catch2()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(mixwell_test_support STATIC ${support_sources})
target_link_libraries(mixwell_test_support PUBLIC mixwell_strict Catch2::Catch2)

# Parsing the library takes about five seconds a file. `./dev headers` checks what each header includes.
target_precompile_headers(mixwell_test_support PRIVATE <random> <ranges> <mixwell/mixwell.hpp> support/catch.hpp)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
if(NOT MSVC)
  # Under Catch2 2 this file compiles the whole framework, whose speed does not matter.
  set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

# <folder>/*_test.cpp: the program test_<folder>, each of whose cases is a test.
set(MIXWELL_TEST_FILES . CACHE STRING "Only the files <folder>/*_test.cpp that match this are built")
file(GLOB test_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*_test.cpp)
list(FILTER test_files INCLUDE REGEX "${MIXWELL_TEST_FILES}")
list(FILTER test_files EXCLUDE REGEX "^mpi/") # it needs a launcher, so it has a CMakeLists.txt of its own
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(sources ${test_files})
  list(FILTER sources INCLUDE REGEX "^${folder}/")
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE mixwell_test_support)
  target_precompile_headers(test_${folder} REUSE_FROM mixwell_test_support)
  # Catch2 2 passes when a name matches nothing, as do the halves of one that CMake has split at a semicolon.
  catch_discover_tests(test_${folder} TEST_PREFIX ${folder}/
                       PROPERTIES SKIP_RETURN_CODE 4 FAIL_REGULAR_EXPRESSION "No test cases matched")
endforeach()

# studies/*.cpp: long runs, built only on request. Each has either test cases or its own main.
mixwell_add_programs(study ${CMAKE_CURRENT_SOURCE_DIR}/studies mixwell_test_support)
set_property(TARGET ${programs} PROPERTY EXCLUDE_FROM_ALL ON)

include(${PROJECT_SOURCE_DIR}/cmake/compile_fail.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/header_checks.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/manual_checks.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/abi_checks.cmake)
