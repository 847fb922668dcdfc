# Every example is a program, and a test that passes when it exits with 0.
mixwell_add_programs(example ${CMAKE_CURRENT_SOURCE_DIR})
foreach(program IN LISTS programs)
  if(MIXWELL_BUILD_TESTS AND program STREQUAL "example_eight_schools")
    target_precompile_headers(${program} PRIVATE <mixwell/mixwell.hpp>)
  elseif(MIXWELL_BUILD_TESTS)
    target_precompile_headers(${program} REUSE_FROM example_eight_schools)
  endif()
  string(REGEX REPLACE "^example_" "examples/" name ${program})
  if(program STREQUAL "example_mpi")
    mixwell_add_mpi_test(${name} 2 ${program})
  else()
    add_test(NAME ${name} COMMAND ${program})
  endif()
endforeach()

configure_file(decay.csv . COPYONLY)

# The manual shows these whole, so their answers are checked here. By quadrature the means of mu and of the
# lifetime are 4.397 and 8.093, and each pattern allows over four standard errors either way.
set_tests_properties(examples/eight_schools PROPERTIES PASS_REGULAR_EXPRESSION "\nmu +4\\.")
set_tests_properties(examples/decay PROPERTIES PASS_REGULAR_EXPRESSION "\nlifetime +8\\.[01]")
