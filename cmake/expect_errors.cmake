# Script: fails unless COMPILER refuses SOURCE and prints the text of each of its `// expect:` lines.
cmake_minimum_required(VERSION 4.4)

file(STRINGS ${SOURCE} expectations REGEX "^ *// expect: ")
if(NOT expectations)
  message(FATAL_ERROR "${SOURCE} has no `// expect: <text>` line")
endif()

separate_arguments(FLAGS NATIVE_COMMAND "${FLAGS}")
list(TRANSFORM INCLUDES PREPEND -I)
execute_process(COMMAND ${COMPILER} -std=c++23 -fsyntax-only -w ${FLAGS} ${INCLUDES} ${SOURCE}
                RESULT_VARIABLE status ERROR_VARIABLE output)
if(status EQUAL 0)
  message(FATAL_ERROR "${SOURCE} compiled")
endif()

# Quoted source lines do not count: they could hold the text without being the error that it announces.
string(REGEX REPLACE "\n *[0-9]+ \\| [^\n]*" "" diagnostics "${output}")
foreach(expectation IN LISTS expectations)
  string(REGEX REPLACE "^ *// expect: " "" text "${expectation}")
  string(FIND "${diagnostics}" "${text}" position)
  if(position EQUAL -1)
    message(NOTICE "${output}")
    message(FATAL_ERROR "the compiler did not print: ${text}")
  endif()
endforeach()
