# Script: fails if the objects NARROW and WIDE both define a symbol of mixwell's, of which a linker would keep one.
cmake_minimum_required(VERSION 4.4)

foreach(object NARROW WIDE)
  execute_process(COMMAND ${NM} --defined-only --extern-only ${${object}}
                  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "_Z[^\n]*7mixwell[^\n]*" ${object}_symbols "${listing}")
  list(LENGTH ${object}_symbols count)
  message(STATUS "${object} defines ${count} symbols that name mixwell")
  if(count EQUAL 0)
    message(FATAL_ERROR "so there is nothing to compare")
  endif()
endforeach()

set(narrow_only ${NARROW_symbols})
list(REMOVE_ITEM narrow_only ${WIDE_symbols})
set(shared ${NARROW_symbols})
list(REMOVE_ITEM shared ${narrow_only})
if(shared)
  list(SUBLIST shared 0 20 shown)
  list(JOIN shown "\n" shown)
  message(FATAL_ERROR "both objects define, among others:\n${shown}")
endif()
