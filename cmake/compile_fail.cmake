# tests/compile_fail/*.cpp: code that the compiler must refuse, with the words of each `// expect:` line.
set(includes $<TARGET_PROPERTY:mixwell_test_support,INCLUDE_DIRECTORIES>)
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/compile_fail/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(NAME compile_fail/${name}
    COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DSOURCE=${source} "-DINCLUDES=${includes}"
            "-DFLAGS=${CMAKE_CXX_FLAGS}" -P ${CMAKE_CURRENT_LIST_DIR}/expect_errors.cmake)
endforeach()
