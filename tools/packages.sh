#!/usr/bin/env bash
# usage: tools/packages.sh conan|vcpkg [PART...]   (PART is io or mpi; the manager must be on the PATH)
#
# Packages mixwell with these parts, then builds and runs test_package against it, all in a temporary folder.
# No remote is asked: the dependencies are the stand-ins of tests/packages, made of what pkg-config finds.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
manager=$1 parts=("${@:2}")
jobs=${MIXWELL_JOBS:-$(getconf _NPROCESSORS_ONLN)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir mixwell
cp -R "$root"/{CMakeLists.txt,LICENSE,cmake,conanfile.py,include,ports,test_package} mixwell

# The program that uses Open MPI is a single rank, which needs no daemon and no network.
export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self OMPI_MCA_oob_tcp_if_include=lo

# stand_in RECIPE MODULE
stand_in() {
  conan create "$root/tests/packages/conan" --name "$1" --version "$(pkg-config --modversion "$2")" \
    --no-remote -vwarning >/dev/null
}

with_conan() {
  export CONAN_HOME=$scratch/conan
  conan remote remove '*'
  conan profile detect -vquiet >/dev/null
  stand_in eigen eigen3
  stand_in xsimd xsimd
  local part options=()
  for part in "${parts[@]}"; do
    options+=(--options "mixwell/*:$part=True")
    if [[ $part == io ]]; then stand_in nlohmann_json nlohmann_json; else stand_in openmpi ompi-cxx; fi
  done

  local refusal
  if refusal=$(conan create mixwell --no-remote --settings compiler.cppstd=17 2>&1) ||
    [[ $refusal != *"required C++ standard (20)"* ]]; then
    echo "the recipe should have refused C++17: $refusal" >&2
    exit 1
  fi
  conan create mixwell --no-remote --settings compiler.cppstd=23 --settings build_type=Debug \
    --conf "tools.build:jobs=$jobs" "${options[@]}"
}

with_vcpkg() {
  # conda-forge keeps vcpkg's scripts beside its program. Nothing is written there, or to the user's caches.
  local tool features
  tool=$(realpath "$(command -v vcpkg)")
  export VCPKG_ROOT=${VCPKG_ROOT:-${tool%/bin/vcpkg}/share/vcpkg}
  export VCPKG_DISABLE_METRICS=1 VCPKG_FORCE_SYSTEM_BINARIES=1 VCPKG_MAX_CONCURRENCY=$jobs
  export VCPKG_BINARY_SOURCES=clear X_VCPKG_ASSET_SOURCES='clear;x-block-origin' VCPKG_DOWNLOADS=$scratch/downloads
  mkdir downloads

  cp -R mixwell/test_package app
  features=$(printf '"%s",' "${parts[@]}")
  ((${#parts[@]})) || features=
  echo "{\"dependencies\": [{\"name\": \"mixwell\", \"features\": [${features%,}]}]}" >app/vcpkg.json
  vcpkg install --x-manifest-root=app --x-install-root=installed --x-buildtrees-root=buildtrees \
    --x-packages-root=packages --enforce-port-checks \
    --overlay-ports=mixwell/ports --overlay-ports="$root/tests/packages/ports"
  rm -rf mixwell buildtrees packages

  cmake -S app -B build -G Ninja --toolchain "$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake" \
    -DVCPKG_MANIFEST_INSTALL=OFF -DVCPKG_INSTALLED_DIR="$scratch/installed" \
    -DCOMPONENTS="$(IFS=';' && echo "${parts[*]}")"
  cmake --build build --parallel "$jobs"
  ctest --test-dir build --output-on-failure --no-tests=error
}

case $manager in
  conan) with_conan ;;
  vcpkg) with_vcpkg ;;
  *)
    echo "packages: the managers are conan and vcpkg, not $manager" >&2
    exit 2
    ;;
esac
echo "packages: $manager passed, with ${parts[*]:-the core alone}"
