# An overlay port, which installs the source tree that it stands in.
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
if(NOT EXISTS "${SOURCE_PATH}/include/mixwell/mixwell.hpp")
    message(FATAL_ERROR "This port must stay in mixwell's source tree: name that tree's ports folder as an overlay.")
endif()

set(VCPKG_BUILD_TYPE release) # header-only

vcpkg_check_features(OUT_FEATURE_OPTIONS FEATURE_OPTIONS
    FEATURES
        io  MIXWELL_IO
        mpi MIXWELL_MPI
)

vcpkg_cmake_configure(
    SOURCE_PATH "${SOURCE_PATH}"
    OPTIONS
        ${FEATURE_OPTIONS}
        -DFETCHCONTENT_FULLY_DISCONNECTED=ON
    MAYBE_UNUSED_VARIABLES
        FETCHCONTENT_FULLY_DISCONNECTED
)
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/mixwell)

# The .pc files link to the thread library, so vcpkg wants them in lib.
set(modules "${CURRENT_PACKAGES_DIR}/lib/pkgconfig")
file(MAKE_DIRECTORY "${CURRENT_PACKAGES_DIR}/lib")
file(RENAME "${CURRENT_PACKAGES_DIR}/share/pkgconfig" "${modules}")
if(NOT "io" IN_LIST FEATURES)
    file(REMOVE "${modules}/mixwell-io.pc")
endif()
# Not every version of the xsimd port has a .pc file, and its headers share our include folder.
vcpkg_replace_string("${modules}/mixwell.pc" ", xsimd >= 8.1" "")
vcpkg_fixup_pkgconfig()

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/licenses")
file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
