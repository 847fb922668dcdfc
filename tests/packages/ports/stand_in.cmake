# Stands in for a port of vcpkg's registry, with the headers that pkg-config finds on this machine.
function(stand_in module headers package target)
    execute_process(COMMAND pkg-config --cflags-only-I --keep-system-cflags ${module}
                    OUTPUT_VARIABLE flag OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND pkg-config --modversion ${module} OUTPUT_VARIABLE version)
    string(REGEX REPLACE "^-I" "" folder "${flag}")
    file(COPY "${folder}/${headers}" DESTINATION "${CURRENT_PACKAGES_DIR}/include")
    file(WRITE "${CURRENT_PACKAGES_DIR}/share/${package}/${package}Config.cmake"
         "add_library(${target} INTERFACE IMPORTED)\n"
         "target_include_directories(${target} INTERFACE \"\${CMAKE_CURRENT_LIST_DIR}/../../include\")\n")
    if(NOT module STREQUAL "xsimd") # the registry's port drops it too
        file(WRITE "${CURRENT_PACKAGES_DIR}/share/pkgconfig/${module}.pc"
             "Name: ${module}\nDescription: a stand-in\nVersion: ${version}Cflags: -I\${pcfiledir}/../../include\n")
    endif()
    file(WRITE "${CURRENT_PACKAGES_DIR}/share/${PORT}/copyright" "That of this machine's ${module}.\n")
endfunction()
