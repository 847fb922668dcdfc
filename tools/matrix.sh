# shellcheck shell=bash
# `./dev matrix`: the tests under other compilers, libraries, instruction sets and sanitizers. Sourced by ./dev.
# shellcheck disable=SC2154 # root and jobs are set by ./dev

matrix_entries=(gcc-12 gcc-newest clang neon asan tsan)

# SIMD math, random numbers, every kernel through the harness, threads and the store.
matrix_core='simd/|random/|kernel/(random_walk|slice|proposals)_|nuts/kernels_|gibbs/sampler_'
matrix_core+='|tempering/tempering_|ensemble/|run/(sampler|stop)_|store/|core/'
# The files in which threads run.
matrix_threads='core/executor_|run/sampler_|kernel/interfaces_|integrate/direct_|tempering/annealing_|ensemble/|store/'

# need_conda_prefix NAME PACKAGE...: conda-forge's newest, in build/tools/NAME. Remove that folder to update them.
need_conda_prefix() {
  [[ -d build/tools/$1/conda-meta ]] && return 0
  command -v micromamba >/dev/null || fail "install micromamba, so that ${*:2} can be fetched from conda-forge"
  echo "dev: installing from conda-forge: ${*:2}"
  micromamba create --yes --quiet --prefix "$root/build/tools/$1" --channel conda-forge "${@:2}" || exit 1
}

# These are kept apart from the newest Catch2, whose headers would be found before Debian's.
use_newest_eigen_and_xsimd() {
  need_conda_prefix newest-headers eigen xsimd
  settings+=("-DEigen3_ROOT=$root/build/tools/newest-headers" "-Dxsimd_ROOT=$root/build/tools/newest-headers")
}

use_clang() {
  need clang-22 libclang-rt-22-dev libc++-22-dev libc++abi-22-dev
  compiler=clang++-22
}

use_mpi() {
  need libopenmpi-dev openmpi-bin
  settings+=(-DMIXWELL_MPI=ON) files+='|mpi/'
}

# Installs what an entry needs, and sets `compiler`, `flags` and `settings`, and for some `files`.
describe_entry() {
  local prefix=$root/build/tools/newest-gcc
  case $1 in
    gcc-12)
      need g++-12
      use_mpi
      compiler=g++-12 flags="-march=x86-64"
      ;;
    gcc-newest)
      need_conda_prefix newest-gcc gxx_linux-64 catch2 nlohmann_json
      use_newest_eigen_and_xsimd
      compiler=$prefix/bin/x86_64-conda-linux-gnu-g++ flags="-march=x86-64-v3"
      settings+=("-DCMAKE_PREFIX_PATH=$prefix" "-DCMAKE_BUILD_RPATH=$prefix/lib")
      ;;
    clang) # conda-forge's Catch2 is built for libstdc++, so this has Debian's
      use_clang
      use_mpi
      use_newest_eigen_and_xsimd
      flags="-march=x86-64-v4 -stdlib=libc++"
      ;;
    neon)
      need g++-aarch64-linux-gnu qemu-user
      compiler=aarch64-linux-gnu-g++ flags="-march=armv8-a -Wno-psabi"
      settings+=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
        -Dxsimd_DIR=/usr/lib/x86_64-linux-gnu/cmake/xsimd # only headers, but Debian files them under the host
        "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-L;/usr/aarch64-linux-gnu")
      ;;
    asan)
      use_clang
      flags="-march=x86-64-v3 -stdlib=libc++ -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_EXTENSIVE"
      flags+=" -fsanitize=address,undefined -fno-sanitize-recover=all"
      # xsimd 8.1's exp converts a huge argument to an integer, and then discards the result.
      flags+=" -fno-sanitize=float-cast-overflow"
      ;;
    tsan)
      use_clang
      flags="-march=x86-64 -fsanitize=thread" files=$matrix_threads
      # The tests count allocations with their own operator new, which the static runtime also defines.
      settings+=("-DCMAKE_EXE_LINKER_FLAGS=-shared-libsan -Wl,-rpath,$($compiler -print-resource-dir)/lib/linux")
      ;;
  esac
}

# Whether this processor runs code built with these flags: it must have every feature that their -march implies.
can_run() {
  local march
  march=$(grep -o -- '-march=x86-64[^ ]*' <<<"$1") || return 0
  ! grep -vxFf <(g++ -march=native -dM -E -xc++ /dev/null) <(g++ "$march" -dM -E -xc++ /dev/null) |
    grep -E '__(SSE|AVX|FMA|BMI)' >/dev/null
}

# run_entry NAME WHOLE: exits with 4 if the entry is skipped.
run_entry() {
  local compiler flags settings=() files=$matrix_core targets=(all) tests=. build=build/matrix/$1
  describe_entry "$1"
  can_run "$flags" || exit 4
  if $2; then
    files=.
  else
    files="^($files)"
    mapfile -t targets < <(cd tests && printf '%s\n' */*_test.cpp | grep -E "$files" | cut -d/ -f1 | uniq)
    tests="^($(IFS='|' && echo "${targets[*]}"))/"
    targets=("${targets[@]/#/test_}")
  fi
  cmake --preset test -B "$build" --log-level=WARNING -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_FLAGS="$flags" \
    -DMIXWELL_HAS_MARCH_NATIVE=OFF -DMIXWELL_TEST_FILES="$files" "${settings[@]}" >/dev/null || exit 1
  "$compiler" --version | sed -n 1p
  grep -E '^(Eigen3|xsimd|Catch2)_DIR' "$build/CMakeCache.txt"
  cmake --build "$build" --parallel "$jobs" --target "${targets[@]}" -- -k 0 || exit 1
  ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error --max-width 90 \
    --tests-regex "$tests" --exclude-regex '^consumer/' || exit 1
}

# run_matrix [--whole] [NAME...], or run_matrix --list
run_matrix() {
  local whole=false name names=() status failed=0 outcomes=()
  for name; do
    case $name in
      --list) printf '%s\n' "${matrix_entries[@]}" && return ;;
      --whole) whole=true ;;
      *)
        [[ " ${matrix_entries[*]} " == *" $name "* ]] || fail "there is no entry $name; choose among ${matrix_entries[*]}"
        names+=("$name")
        ;;
    esac
  done
  ((${#names[@]})) || names=("${matrix_entries[@]}")
  [[ $(uname -sm) == "Linux x86_64" ]] || fail "the matrix runs on x86-64 Linux"
  need g++ cmake ninja-build libeigen3-dev libxsimd-dev nlohmann-json3-dev catch2
  for name in "${names[@]}"; do
    echo "matrix: $name"
    status=0
    (run_entry "$name" "$whole") || status=$?
    case $status in
      0) outcomes+=("$name: passed") ;;
      4) outcomes+=("$name: SKIPPED, because this processor lacks its instruction set") ;;
      *) outcomes+=("$name: FAILED") failed=1 ;;
    esac
  done
  printf 'matrix: %s\n' "${outcomes[@]}"
  return "$failed"
}
