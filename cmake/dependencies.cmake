# Each dependency is taken from the enclosing project, else from the system, else from a pinned release.
include(FetchContent)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

# Finds `package` at `minimum` or later, or fetches it. Further arguments go to FetchContent_Declare.
# MIXWELL_<package>_URL and MIXWELL_<package>_SHA256 name another archive, such as a mirror's.
function(mixwell_find_or_fetch package minimum target url sha256)
  mixwell_find(${package} ${minimum} ${target})
  if(NOT TARGET ${target})
    if(MIXWELL_${package}_URL)
      set(url "${MIXWELL_${package}_URL}")
    endif()
    if(MIXWELL_${package}_SHA256)
      set(sha256 ${MIXWELL_${package}_SHA256})
    endif()
    message(STATUS "mixwell: ${package} was not found, so it comes from ${url}")
    FetchContent_Declare(${package} URL "${url}" URL_HASH SHA256=${sha256} ${ARGN})
    FetchContent_MakeAvailable(${package})
    # FetchContent_Declare's own SYSTEM is taken for a part of the hash by CMake 3.25.1.
    if(TARGET ${target})
      get_target_property(name ${target} NAME)
      set_target_properties(${name} PROPERTIES SYSTEM ON)
    endif()
  elseif(mixwell_problem)
    message(FATAL_ERROR "mixwell ${mixwell_problem}. "
                        "Upgrade it, or fetch one with -DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON.")
  endif()
endfunction()

# Fetches only the headers: the package's own CMake project would add its tests and install rules to ours.
# `headers` is their folder in the archive. It is kept in mixwell_fetched_<package>, for the install rules.
function(mixwell_use_headers package minimum target headers url sha256)
  mixwell_find_or_fetch(${package} ${minimum} ${target} ${url} ${sha256} SOURCE_SUBDIR headers-only)
  if(NOT TARGET ${target})
    FetchContent_GetProperties(${package} SOURCE_DIR source)
    set(headers "${source}/${headers}")
    if(NOT IS_DIRECTORY "${headers}")
      message(FATAL_ERROR "mixwell: these are not the sources of ${package}, since there is no ${headers}")
    endif()
    cmake_path(GET headers PARENT_PATH folder)
    mixwell_add_headers(${target} "${folder}")
    set_property(GLOBAL PROPERTY mixwell_fetched_${package} "${headers}")
  endif()
endfunction()

function(mixwell_use_eigen)
  mixwell_use_headers(Eigen3 3.4 Eigen3::Eigen Eigen
    https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz
    e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec)
endfunction()

function(mixwell_use_xsimd)
  mixwell_use_headers(xsimd 8.1 xsimd include/xsimd
    https://github.com/xtensor-stack/xsimd/archive/14.2.0.tar.gz
    21e841ab684b05331e81e7f782431753a029ef7b7d9d6d3ddab837e7782a40ee)
endfunction()

function(mixwell_use_json)
  mixwell_use_headers(nlohmann_json 3.11 nlohmann_json::nlohmann_json include/nlohmann
    https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz
    42f6e95cad6ec532fd372391373363b62a14af6d771056dbfc86160e6dfff7aa)
endfunction()

# Also defines catch_discover_tests.
function(mixwell_use_catch2)
  mixwell_find_or_fetch(Catch2 2.13 Catch2::Catch2
    https://github.com/catchorg/Catch2/archive/v3.16.0.tar.gz
    0957cae5821b17ce07f0833aaa52b5137643a8382203221f363a8303c109af34)
  FetchContent_GetProperties(Catch2 SOURCE_DIR fetched)
  if(fetched)
    include("${fetched}/extras/Catch.cmake")
  else()
    include("${Catch2_DIR}/Catch.cmake")
  endif()
endfunction()

function(mixwell_use_benchmark)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  mixwell_find_or_fetch(benchmark 1.7 benchmark::benchmark
    https://github.com/google/benchmark/archive/refs/tags/v1.9.1.tar.gz
    32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981)
endfunction()
