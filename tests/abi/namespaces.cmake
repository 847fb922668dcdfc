# Script: fails unless every header in the folder INCLUDE keeps to the namespace of <mixwell/core/abi.hpp>.
cmake_minimum_required(VERSION 4.4)

file(GLOB_RECURSE headers ${INCLUDE}/*.hpp)
list(REMOVE_ITEM headers ${INCLUDE}/mixwell/core/abi.hpp)
foreach(header IN LISTS headers)
  file(STRINGS ${header} outside REGEX "^namespace mixwell[ :]")
  list(FILTER outside EXCLUDE REGEX "^namespace mixwell::inline MIXWELL_ABI")
  if(outside)
    message(SEND_ERROR "${header} must open `namespace mixwell::inline MIXWELL_ABI`")
  endif()
  # Includes form no cycle, so if each header includes another then each reaches the one that defines the macro.
  file(STRINGS ${header} includes REGEX "^#include <mixwell/")
  if(NOT includes)
    message(SEND_ERROR "${header} must include <mixwell/core/abi.hpp>")
  endif()
endforeach()
