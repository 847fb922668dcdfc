#!/usr/bin/env bash
# usage: run.sh CASE   (from ctest, which sets the variables in capitals)
#
# Uses mixwell as a newcomer would, from an empty folder outside the checkout, whose name has a space.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/new user"
cd "$scratch/new user"
read -ra flags <<<"$CXXFLAGS"
export CMAKE_PREFIX_PATH=$PWD/moved\ prefix${PREFIXES:+:$PREFIXES}${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

skip() {
  echo "skipped: $*"
  exit 77
}

# configure SOURCE BUILD [OPTION...]
configure() {
  "$CMAKE" -C "$SETTINGS" --no-warn-unused-cli -Werror=dev -S "$1" -B "$2" "${@:3}"
}

# refuses TEXT COMMAND...: the command fails, and says this, wherever its lines break.
refuses() {
  local output
  if output=$("${@:2}" 2>&1); then fail "${*:2} succeeded"; fi
  [[ $(tr -s ' \n' ' ' <<<"$output") == *"$1"* ]] || fail "expected \"$1\" in: $output"
}

looked_for_no_extras() {
  if grep -E '^(Catch2_DIR|benchmark_DIR|nlohmann_json_DIR|MPI_|FETCHCONTENT_SOURCE_DIR_CATCH2)' "$1/CMakeCache.txt"; then
    fail "$1 looked for more than the core needs"
  fi
}

# The sources as a release's archive has them, in the folder `mixwell`.
unpack() {
  mkdir mixwell
  cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,include,examples,tests,benchmarks} mixwell
}

# Installs, moves the prefix, and deletes everything that it came from. The arguments are CMake's options.
install_and_move() {
  unpack
  configure mixwell packaging "$@"
  "$CMAKE" --build packaging
  [[ -z $(find packaging -name '*.o') ]] || fail "installing compiled something"
  "$CMAKE" --install packaging --prefix "$PWD/first prefix" >/dev/null
  (($#)) || looked_for_no_extras packaging
  rm -rf mixwell packaging
  mv "first prefix" "moved prefix"
  if grep -rF "$scratch" "moved prefix"; then fail "the installed files name a folder of this machine"; fi
}

# Configures a project made of these lines. Its build folder is kept, to spare finding the compiler again.
probe() {
  mkdir -p probe
  printf '%s\n' 'cmake_minimum_required(VERSION 3.15)' 'project(probe CXX)' "$@" >probe/CMakeLists.txt
  configure probe probe/build
}

# Sets `cflags` to what pkg-config says of a module. It escapes spaces, as a shell or make expects.
ask_pkg_config() {
  local folders=${CMAKE_PREFIX_PATH//://share/pkgconfig:}/share/pkgconfig
  folders+=:${CMAKE_PREFIX_PATH//://lib/pkgconfig:}/lib/pkgconfig
  local answer
  answer=$(PKG_CONFIG_PATH=$folders${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH} pkg-config --cflags --libs "$1 = $VERSION")
  cflags=()
  eval "cflags+=($answer)"
}

# Builds and runs the project in vendored/. The arguments are CMake's options.
build_vendored() {
  cp "$root"/tests/consumer/vendored/CMakeLists.txt "$root"/test_package/{core.cpp,normal.hpp} .
  configure . build "$@"
  looked_for_no_extras build
  "$CMAKE" --build build
  build/core
  "$CMAKE" --install build --prefix "$PWD/prefix"
  [[ ! -e prefix ]] || fail "mixwell installed itself with the user's project"
}

# archive PACKAGE HEADERS FOLDER: packs headers as the package's release does, and adds its options to `mirrors`.
archive() {
  mkdir -p "archives/$1/$3"
  cp -R "$2" "archives/$1/$3"
  echo "terms of $1" >"archives/$1/LICENSE"
  echo 'message(FATAL_ERROR "only the headers are wanted")' >"archives/$1/CMakeLists.txt"
  (cd archives && "$CMAKE" -E tar cf "$1.tar" "$1")
  local sum capitals
  sum=$("$CMAKE" -E sha256sum "archives/$1.tar")
  capitals=$(tr '[:lower:]' '[:upper:]' <<<"$1")
  mirrors+=("-DCMAKE_DISABLE_FIND_PACKAGE_$1=ON" "-DFETCHCONTENT_SOURCE_DIR_$capitals="
    "-DMIXWELL_$1_URL=file://$PWD/archives/$1.tar" "-DMIXWELL_$1_SHA256=${sum%% *}")
}

case_find_package() {
  install_and_move -DMIXWELL_IO=ON
  cp -R "$root/test_package" app
  configure app build
  looked_for_no_extras build
  # The program with a store does all that the plain one does.
  configure app build -DCOMPONENTS=io
  "$CMAKE" --build build --target with_io
  build/with_io
}

case_add_subdirectory() {
  unpack
  build_vendored
}

case_fetch_content() {
  command -v git >/dev/null || skip "there is no git"
  unset "${!GIT_@}"
  export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
  unpack
  mv mixwell upstream
  git -C upstream init --quiet
  git -C upstream add .
  git -C upstream -c user.name=test -c user.email=test@example.invalid commit --quiet --message release
  git -C upstream tag release
  build_vendored "-DURL=file://$PWD/upstream"
}

case_pkg_config() {
  command -v pkg-config >/dev/null || skip "there is no pkg-config"
  install_and_move
  ask_pkg_config mixwell
  "$CXX" -std=c++23 "${flags[@]}" "$root/test_package/core.cpp" "${cflags[@]}" -o core
  ./core
}

case_compiler_alone() {
  unpack
  "$CXX" -std=c++23 -march=native "${flags[@]}" -I mixwell/include -I "$EIGEN3_HEADERS" -I "$XSIMD_HEADERS" \
    "$root/test_package/core.cpp" -o core
  ./core
}

case_components_and_versions() {
  grep -qF "\"version\": \"$VERSION\"" "$root/ports/mixwell/vcpkg.json" || fail "the vcpkg port is not $VERSION"
  install_and_move
  probe "find_package(mixwell $VERSION EXACT REQUIRED)" 'find_package(mixwell REQUIRED COMPONENTS native)' \
    'find_package(Eigen3 CONFIG QUIET)'
  refuses "compatible with requested version" probe 'find_package(mixwell 0.0 REQUIRED)'
  refuses "component plots does not exist" probe 'find_package(mixwell REQUIRED COMPONENTS plots)'

  local without=('set(CMAKE_DISABLE_FIND_PACKAGE_nlohmann_json ON)' 'set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)')
  refuses "io needs nlohmann_json 3.11" probe "${without[@]}" 'find_package(mixwell REQUIRED COMPONENTS io)'
  refuses "mpi needs MPI" probe "${without[@]}" 'find_package(mixwell REQUIRED COMPONENTS mpi)'
  probe "${without[@]}" 'find_package(mixwell REQUIRED OPTIONAL_COMPONENTS io mpi)' \
    'if(mixwell_io_FOUND OR TARGET mixwell::mpi OR NOT TARGET mixwell::native)' 'message(FATAL_ERROR)' 'endif()'
  refuses "needs Eigen3 3.4 or later, but found 3.3.9" probe 'add_library(Eigen3::Eigen INTERFACE IMPORTED)' \
    'set(Eigen3_VERSION 3.3.9)' 'find_package(mixwell REQUIRED)'
  if ((WITH_MPI)); then
    probe 'find_package(mixwell REQUIRED COMPONENTS mpi)' 'get_target_property(name mixwell::mpi NAME)'
  fi
}

# A library that has mixwell's sources can be installed along with it.
case_exported_by_a_library() {
  unpack
  probe 'set(MIXWELL_INSTALL ON)' 'add_subdirectory(../mixwell mixwell)' 'add_library(model INTERFACE)' \
    'target_link_libraries(model INTERFACE mixwell::mixwell mixwell::native)' 'install(TARGETS model EXPORT model)' \
    'install(EXPORT model DESTINATION share)'
  "$CMAKE" --install probe/build --prefix "$PWD/moved prefix" >/dev/null
  rm -rf mixwell
  echo 'int main() {}' >probe/main.cpp
  probe 'find_package(mixwell REQUIRED)' 'include("../moved prefix/share/model.cmake")' \
    'add_executable(main main.cpp)' 'target_link_libraries(main model)'
  "$CMAKE" --build probe/build
}

case_downloaded_dependencies() {
  local mirrors=(-DMIXWELL_IO=ON) package
  archive Eigen3 "$EIGEN3_HEADERS/Eigen" .
  archive xsimd "$XSIMD_HEADERS/xsimd" include
  archive nlohmann_json "$NLOHMANN_JSON_HEADERS/nlohmann" include
  refuses "does not match expected value" configure "$root" tampered "${mirrors[@]}" -DMIXWELL_Eigen3_SHA256=
  install_and_move "${mirrors[@]}"
  rm -rf archives

  # The preprocessor says which copy of each header a user gets.
  mkdir probe
  printf '#include <mixwell/%s.hpp>\n' mixwell io >probe/all.cpp
  probe 'find_package(mixwell REQUIRED COMPONENTS io)' 'add_library(all_headers OBJECT all.cpp)' \
    'target_link_libraries(all_headers mixwell::io)' 'target_compile_options(all_headers PRIVATE -E -H)'
  "$CMAKE" --build probe/build >by_cmake 2>&1 || fail "$(tail by_cmake)"
  local list lists=(by_cmake)
  if command -v pkg-config >/dev/null; then
    ask_pkg_config mixwell-io
    "$CXX" -std=c++23 "${flags[@]}" "${cflags[@]}" -M probe/all.cpp >by_pkg_config
    lists+=(by_pkg_config)
  fi
  for package in Eigen3 xsimd nlohmann_json; do
    for list in "${lists[@]}"; do
      grep -q "include/mixwell-dependencies/$package/" "$list" || fail "$list has another $package"
    done
    grep -q "terms of $package" "moved prefix/share/licenses/mixwell/$package/LICENSE"
  done
}

case_mixed_instruction_sets() {
  local native default
  native=$("$CXX" "${flags[@]}" -march=native -dM -E -x c++ /dev/null)
  default=$("$CXX" "${flags[@]}" -dM -E -x c++ /dev/null)
  [[ $native == *__AVX__* && $default != *__AVX__* ]] || skip "-march=native does not widen the registers here"
  install_and_move
  configure "$root/tests/consumer/mixed" build
  "$CMAKE" --build build --parallel 1
  build/wide_first
  build/narrow_first
  refuses "disagree on the layout of fixed sizes" build/half_measure
}

"case_$1"
