# The flags for the translation units that tools/tidy.sh writes into the same folder.
set(flags -std=c++23 $<TARGET_PROPERTY:mixwell_strict,INTERFACE_COMPILE_OPTIONS>)
list(APPEND flags -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests -I${PROJECT_SOURCE_DIR}/examples)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Without this flag clang-tidy parses the system's libstdc++, which may be older than the compiler's.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-libgcc-file-name OUTPUT_VARIABLE libgcc)
  cmake_path(GET libgcc PARENT_PATH gcc_directory)
  list(APPEND flags --gcc-install-dir=${gcc_directory})
endif()
foreach(library Eigen3::Eigen xsimd Catch2::Catch2 benchmark::benchmark MPI::MPI_CXX)
  if(TARGET ${library})
    # Naming /usr/include would put it before the C++ library's wrappers of its headers.
    set(folders $<FILTER:$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>)
    list(APPEND flags "$<$<BOOL:${folders}>:-isystem$<JOIN:${folders},\n-isystem>>")
  endif()
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/lint/compile_flags.txt CONTENT "$<JOIN:${flags},\n>\n"
     CONDITION $<COMPILE_LANGUAGE:CXX>)
