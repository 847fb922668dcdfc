#!/usr/bin/env bash
# usage: tools/tidy.sh FOLDER JOBS FILE...   (from the root; FOLDER holds compile_flags.txt)
#
# Runs clang-tidy on the files. It walks all of Eigen, xsimd and the standard library anew in every
# translation unit, which takes far longer than our own code does, so the files are gathered in a few units.
set -euo pipefail

folder=$1 jobs=$2
shift 2

# Prints the #include lines of a source, in a form that works from another folder.
includes_of() {
  local name
  sed -nE 's/^#include ([<"][^>"]+[>"]).*/\1/p' "$1" | while read -r name; do
    if [[ -f ${1%/*}/${name//\"/} ]]; then
      name=\"$PWD/${1%/*}/${name//\"/}\"
    fi
    echo "#include $name"
  done
}

# A source in a namespace of its own cannot clash with another. Its includes come first, outside of it.
print_wrapped() {
  includes_of "$1"
  printf 'namespace %s {\n#include "%s"\n}\n' "${1//[^a-z0-9]/_}" "$PWD/$1"
}

# Only at global scope can a source add to a library's namespace, or choose what to include.
needs_global_scope() {
  grep -qE '^(namespace (mixwell|std|Eigen|Catch)\b|(template <.*> )?(struct|class) \w+::|#(if|define)|extern "C")' "$1"
}

shared=() wrapped=() alone=()
for file; do
  case $file in
    tests/compile_fail/*) ;;
    tests/support/main.cpp) shared=("$file" "${shared[@]}") ;; # it configures Catch2, so it goes first
    *.hpp | tests/support/*) shared+=("$file") ;;
    *) if needs_global_scope "$file"; then alone+=("$file"); else wrapped+=("$file"); fi ;;
  esac
done

rm -f "$folder"/*.cc
for file in "${shared[@]}"; do
  echo "#include \"$PWD/$file\"" >>"$folder/0.cc"
done
# Neighbours instantiate the same templates, so they stay together. A few files are not worth a second unit.
size=$(((${#wrapped[@]} + jobs - 1) / jobs))
size=$((size < 8 ? 8 : size))
for i in "${!wrapped[@]}"; do
  print_wrapped "${wrapped[i]}" >>"$folder/$((i / size)).cc"
done
for file in "${alone[@]}"; do
  echo "tidy: $file needs the global scope, so it takes a slow pass of its own"
  echo "#include \"$PWD/$file\"" >"$folder/${file//\//_}.cc"
done

shopt -s nullglob
units=("$folder"/*.cc)
((${#units[@]})) || exit 0

# Clang leaves most function templates until the end of a unit, and checking each sampler's copy of them would
# take most of CI's time. A missing file stops it there. The templates are still checked as written.
for unit in "${units[@]}"; do
  echo '#include "end of unit"' >>"$unit"
done

# The line filter leaves out the units' own lines. A main inside a namespace loses its implicit return.
# Catch2's macros use __COUNTER__, which Clang reports as a C2y extension.
report=$(printf '%s\0' "${units[@]}" | xargs -0 -n 1 -P "$jobs" \
  clang-tidy-22 --quiet --header-filter="/($(IFS='|' && echo "$*"))\$" \
  --line-filter='[{"name": ".hpp"}, {"name": ".cpp"}]' --extra-arg=-ferror-limit=0 --extra-arg=-Wno-c2y-extensions \
  --extra-arg=-DMIXWELL_KERNEL=moves --extra-arg=-DMIXWELL_BRIEF=true \
  --extra-arg=-DMIXWELL_MODEL=kidiq --extra-arg=-Wno-return-type --extra-arg=-fno-caret-diagnostics 2>&1) || true

# Clean means that every unit reached its end, and that this was its only error.
ends=$(grep -c "error: 'end of unit' file not found" <<<"$report") || true
errors=$(grep -c 'error: ' <<<"$report") || true
if ((ends != ${#units[@]} || errors != ends)); then
  grep -v 'end of unit' <<<"$report"
  exit 1
fi
