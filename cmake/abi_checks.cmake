# tests/abi: translation units built with different -march flags can share a program.
set(abi ${PROJECT_SOURCE_DIR}/tests/abi)
add_test(NAME abi/namespaces
         COMMAND ${CMAKE_COMMAND} -DINCLUDE=${PROJECT_SOURCE_DIR}/include -P ${abi}/namespaces.cmake)

include(CheckCXXSymbolExists)
block()
  set(CMAKE_REQUIRED_FLAGS -march=native)
  check_cxx_symbol_exists(__AVX__ cstddef MIXWELL_HOST_HAS_AVX)
endblock()
if(NOT MIXWELL_HOST_HAS_AVX)
  add_test(NAME abi/mixed COMMAND ${CMAKE_COMMAND} -E echo "this target has no registers wider than two doubles")
  set_tests_properties(abi/mixed PROPERTIES SKIP_REGULAR_EXPRESSION .)
  return()
endif()

# Unoptimised, so that nothing is inlined and every function has a symbol. Eigen's alignment must agree.
function(mixwell_add_abi_unit name march)
  add_library(abi_${name} OBJECT ${abi}/unit.cpp)
  target_link_libraries(abi_${name} PRIVATE mixwell::mixwell)
  target_include_directories(abi_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(abi_${name} PRIVATE -O0 -march=${march})
  target_compile_definitions(abi_${name} PRIVATE MIXWELL_UNIT=${name}_unit EIGEN_MAX_ALIGN_BYTES=64
                                                 EIGEN_MAX_STATIC_ALIGN_BYTES=64)
endfunction()
mixwell_add_abi_unit(narrow x86-64)
mixwell_add_abi_unit(wide native)

add_executable(test_abi ${abi}/main.cpp)
target_link_libraries(test_abi PRIVATE abi_wide abi_narrow mixwell_strict)
add_test(NAME abi/mixed COMMAND test_abi)
add_test(NAME abi/symbols
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DNARROW=$<TARGET_OBJECTS:abi_narrow>
                 -DWIDE=$<TARGET_OBJECTS:abi_wide> -P ${abi}/symbols.cmake)
