# Every benchmark is a program with its own main.
mixwell_use_benchmark()
mixwell_add_programs(benchmark ${CMAKE_CURRENT_SOURCE_DIR} benchmark::benchmark
                     $<TARGET_NAME_IF_EXISTS:mixwell_test_support>)

# stan/: a program for each model, so that one can be rebuilt alone.
file(GLOB stan_programs CONFIGURE_DEPENDS stan/*.stan)
foreach(stan_program IN LISTS stan_programs)
  get_filename_component(model ${stan_program} NAME_WE)
  add_executable(posterior_${model} EXCLUDE_FROM_ALL stan/posterior.cpp)
  target_compile_definitions(posterior_${model} PRIVATE MIXWELL_MODEL=${model})
  target_link_libraries(posterior_${model} PRIVATE mixwell_test_support)
endforeach()

# sweep/: a program for each kernel and instruction set, so that they build side by side.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sweep/kernels.txt)
file(STRINGS sweep/kernels.txt kernels)
function(add_sweep benchmark registers brief library)
  foreach(kernel IN LISTS kernels)
    set(program sweep_${registers}_${kernel})
    add_executable(${program} EXCLUDE_FROM_ALL sweep/kernel.cpp)
    target_compile_definitions(${program} PRIVATE MIXWELL_KERNEL=${kernel} MIXWELL_BRIEF=${brief})
    target_compile_options(${program} PRIVATE ${ARGN})
    target_link_libraries(${program} PRIVATE ${library} benchmark::benchmark)
    add_dependencies(${benchmark} ${program})
  endforeach()
endfunction()

add_custom_target(benchmark_sweep)
add_custom_target(benchmark_registers)
add_sweep(benchmark_sweep native false mixwell_strict)
add_sweep(benchmark_registers plain true mixwell::mixwell)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT MSVC)
  add_sweep(benchmark_registers avx2 true mixwell::mixwell -march=x86-64-v3)
endif()

# emcee/: the black boxes as a module for Python to call, and mixwell's side of each table.
add_library(emcee_black_box MODULE EXCLUDE_FROM_ALL emcee/black_box.cpp ../tests/support/data.cpp)
set_target_properties(emcee_black_box PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(emcee_black_box PRIVATE mixwell_strict)
add_executable(emcee_calls EXCLUDE_FROM_ALL emcee/calls.cpp)
target_link_libraries(emcee_calls PRIVATE mixwell_test_support)
add_custom_target(emcee_rivals DEPENDS emcee_black_box emcee_calls)
foreach(model kidiq garch eight_schools)
  add_executable(emcee_speed_${model} EXCLUDE_FROM_ALL emcee/speed.cpp)
  target_compile_definitions(emcee_speed_${model} PRIVATE MIXWELL_MODEL=${model})
  target_link_libraries(emcee_speed_${model} PRIVATE mixwell_test_support)
  add_dependencies(emcee_rivals emcee_speed_${model})
endforeach()
