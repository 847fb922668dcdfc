# How the project's own programs are compiled. None of this reaches users of the library.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_library(mixwell_strict INTERFACE)
target_link_libraries(mixwell_strict INTERFACE mixwell::native mixwell::io $<TARGET_NAME_IF_EXISTS:mixwell::mpi>)
target_include_directories(mixwell_strict INTERFACE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/examples)
if(NOT MSVC)
  target_compile_options(mixwell_strict INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
  target_compile_options(mixwell_strict INTERFACE -Wno-c2y-extensions) # Catch2's macros use __COUNTER__
endif()

# Makes each .cpp file of `folder` the program <kind>_<file name>, linked with the further arguments.
# Sets `programs` to their names.
function(mixwell_add_programs kind folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT MIXWELL_MPI)
    list(FILTER sources EXCLUDE REGEX "/mpi\\.cpp$")
  endif()
  set(programs "")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${kind}_${name} ${source})
    target_link_libraries(${kind}_${name} PRIVATE mixwell_strict ${ARGN})
    list(APPEND programs ${kind}_${name})
  endforeach()
  return(PROPAGATE programs)
endfunction()
