# mixwell::native is mixwell::mixwell plus the vector instructions of the machine that compiles it.
# mixwell::alignment gives code that lacks them the same layout and allocator for Eigen's types.
# An installed package runs this file too, so that it asks the user's compiler and not the packager's.
if(TARGET mixwell::native)
  return()
endif()

include(CheckCXXCompilerFlag)
include(CheckCXXSourceCompiles)
include("${CMAKE_CURRENT_LIST_DIR}/targets.cmake")

set(MIXWELL_EIGEN_ALIGNMENT "" CACHE STRING "Eigen's alignment in bytes. If empty, its choice under -march=native")

# Sets `result` to the alignment that Eigen chooses under -march=native (its ConfigureVectorization.h).
# Any other would set mixwell::native at odds with code that has the flag alone.
function(mixwell_native_alignment result)
  set(CMAKE_REQUIRED_FLAGS -march=native)
  set(CMAKE_REQUIRED_QUIET ON)
  foreach(set AVX AVX512F)
    check_cxx_source_compiles("#ifndef __${set}__\n#error\n#endif\nint main() {}" MIXWELL_NATIVE_HAS_${set})
  endforeach()
  if(MIXWELL_NATIVE_HAS_AVX512F)
    set(${result} 64 PARENT_SCOPE)
  elseif(MIXWELL_NATIVE_HAS_AVX)
    set(${result} 32 PARENT_SCOPE)
  endif()
endfunction()

function(mixwell_add_native)
  mixwell_add_target(alignment Eigen3::Eigen)
  mixwell_add_target(native mixwell::mixwell mixwell::alignment)

  set(bytes "")
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_compiler_flag(-march=native MIXWELL_HAS_MARCH_NATIVE)
  if(MIXWELL_HAS_MARCH_NATIVE)
    target_compile_options(mixwell::native INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-march=native>)
    mixwell_native_alignment(bytes)
  elseif(NOT mixwell_FIND_QUIETLY)
    message(STATUS "mixwell: this compiler has no -march=native, so choose the instruction set with your own flags")
  endif()

  if(NOT MIXWELL_EIGEN_ALIGNMENT STREQUAL "")
    if(NOT MIXWELL_EIGEN_ALIGNMENT MATCHES "^(16|32|64)$" OR MIXWELL_EIGEN_ALIGNMENT LESS "${bytes}")
      message(FATAL_ERROR "MIXWELL_EIGEN_ALIGNMENT must be 16, 32 or 64, and no less than the width of this "
                          "machine's registers in bytes, got ${MIXWELL_EIGEN_ALIGNMENT}")
    endif()
    set(bytes ${MIXWELL_EIGEN_ALIGNMENT})
  endif()
  if(bytes)
    # The first settles the heap: its alignment, and whether Eigen calls malloc as it is. It only caps the
    # alignment of fixed-size types, which the second settles.
    target_compile_definitions(mixwell::alignment INTERFACE EIGEN_MAX_ALIGN_BYTES=${bytes}
                                                            EIGEN_MAX_STATIC_ALIGN_BYTES=${bytes})
  endif()
endfunction()

mixwell_add_native()
