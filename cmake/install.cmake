# Installs the headers, the CMake package and the pkg-config files. None of them names the prefix, so it can move.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder "${CMAKE_INSTALL_DATADIR}/cmake/mixwell")
set(licence_folder "${CMAKE_INSTALL_DATADIR}/licenses/mixwell")
set(bundle_folder "${CMAKE_INSTALL_INCLUDEDIR}/mixwell-dependencies")
set(generated "${PROJECT_BINARY_DIR}/package")

install(DIRECTORY include/mixwell TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${licence_folder}")
install(TARGETS mixwell EXPORT mixwell-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT mixwell-targets NAMESPACE mixwell:: DESTINATION "${package_folder}")

# A dependency that was fetched exists only in the build folder, so its headers and licences go with ours.
# They get a folder of their own, where they can neither overwrite nor hide another copy.
set(bundled "")
foreach(package Eigen3 xsimd nlohmann_json)
  get_property(headers GLOBAL PROPERTY mixwell_fetched_${package})
  if(headers)
    list(APPEND bundled ${package})
    install(DIRECTORY "${headers}" DESTINATION "${bundle_folder}/${package}")
    FetchContent_GetProperties(${package} SOURCE_DIR source)
    file(GLOB licences LIST_DIRECTORIES false "${source}/COPYING*" "${source}/LICENSE*")
    install(FILES ${licences} DESTINATION "${licence_folder}/${package}")
  endif()
endforeach()

configure_package_config_file(cmake/mixwell-config.cmake.in "${generated}/mixwell-config.cmake"
  INSTALL_DESTINATION "${package_folder}" PATH_VARS bundle_folder
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# Before 1.0, a new minor version may break programs.
write_basic_package_version_file("${generated}/mixwell-config-version.cmake"
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES "${generated}/mixwell-config.cmake" "${generated}/mixwell-config-version.cmake"
              cmake/native.cmake cmake/targets.cmake DESTINATION "${package_folder}")

# Installs <name>.pc. `flags` are its own, and `requires` its modules. The further arguments are pairs of a
# package and its module, which is required unless the package is bundled.
function(mixwell_install_pkgconfig name description flags requires)
  while(ARGN)
    list(POP_FRONT ARGN package module)
    if(package IN_LIST bundled)
      list(APPEND flags "-I\${includedir}/mixwell-dependencies/${package}")
    else()
      list(APPEND requires "${module}")
    endif()
  endwhile()
  list(JOIN flags " " flags)
  list(JOIN requires ", " requires)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig"
             OUTPUT_VARIABLE up)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE down)
  configure_file(cmake/mixwell.pc.in "${generated}/${name}.pc" @ONLY)
  install(FILES "${generated}/${name}.pc" DESTINATION "${CMAKE_INSTALL_DATADIR}/pkgconfig")
endfunction()

mixwell_install_pkgconfig(mixwell "${PROJECT_DESCRIPTION}" "-I\${includedir};-pthread" ""
  Eigen3 "eigen3 >= 3.4" xsimd "xsimd >= 8.1")
mixwell_install_pkgconfig(mixwell-io "The run store, CSV files, plots and report of mixwell" ""
  "mixwell = ${PROJECT_VERSION}" nlohmann_json "nlohmann_json >= 3.11")
