# What the source tree and the installed package share: how dependencies are found, and targets defined.

# Defines an imported target. Within the source tree it is global, as an alias would be.
function(mixwell_add_imported target)
  if(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL)
    add_library(${target} INTERFACE IMPORTED GLOBAL)
  else()
    add_library(${target} INTERFACE IMPORTED)
  endif()
endfunction()

# Defines mixwell::<name> as the sum of the further arguments. It is imported so that a project can export
# targets that link to it, and is not SYSTEM so that it hides no warning about our headers.
function(mixwell_add_target name)
  if(NOT TARGET mixwell::${name})
    mixwell_add_imported(mixwell::${name})
    set_target_properties(mixwell::${name} PROPERTIES INTERFACE_LINK_LIBRARIES "${ARGN}" SYSTEM OFF)
  endif()
endfunction()

# Makes `target` of a folder of headers, unless the project has that target already.
function(mixwell_add_headers target folder)
  if(NOT TARGET ${target})
    mixwell_add_imported(${target})
    target_include_directories(${target} INTERFACE "${folder}")
  endif()
endfunction()

# Looks for `package`, unless the project has its `target` already. Sets `mixwell_problem` to what is wrong
# with it, or to nothing. Versions are compared here because the packages refuse any other major version.
function(mixwell_find package minimum target)
  if(NOT TARGET ${target})
    find_package(${package} CONFIG QUIET)
  endif()
  set(problem "")
  if(NOT TARGET ${target})
    set(problem "needs ${package} ${minimum} or later, which was not found")
  elseif(${package}_VERSION AND ${package}_VERSION VERSION_LESS minimum)
    set(problem "needs ${package} ${minimum} or later, but found ${${package}_VERSION}")
  elseif(package STREQUAL "xsimd" AND NOT TARGET xtl)
    # Debian 12's package links to xtl without finding it, which leaves the linker a -lxtl that does not exist.
    get_target_property(links xsimd INTERFACE_LINK_LIBRARIES)
    if(links STREQUAL "xtl")
      set_target_properties(xsimd PROPERTIES INTERFACE_LINK_LIBRARIES "")
    endif()
  endif()
  set(mixwell_problem "${problem}" PARENT_SCOPE)
endfunction()
