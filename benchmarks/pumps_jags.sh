#!/usr/bin/env bash
# Effective draws per second on the pumps, against JAGS, which must be installed. Run it from the project's root.
# Arguments, if any, replace the command that runs benchmarks/gibbs.cpp.
set -euo pipefail

(($#)) || set -- ./dev bench gibbs
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

cat >"$folder/model.bug" <<'END'
model {
  beta ~ dgamma(0.01, 1)
  for (i in 1:10) {
    lambda[i] ~ dgamma(1.8, beta)
    y[i] ~ dpois(lambda[i] * t[i])
  }
}
END
cat >"$folder/data.R" <<'END'
y <- c(5, 1, 5, 14, 3, 19, 1, 1, 4, 22)
t <- c(94.32, 15.72, 62.88, 125.76, 5.24, 31.44, 1.048, 1.048, 2.096, 10.48)
END

# Prints the nanoseconds that JAGS takes to start, and to run the commands given.
run_jags() {
  printf '%s\n' 'model in model.bug' 'data in data.R' compile initialize 'update 100' 'monitor beta' \
    "$@" exit >"$folder/script"
  local start
  start=$(date +%s%N)
  (cd "$folder" && jags script >log)
  echo $(($(date +%s%N) - start))
}

# Starting up and writing files are left out of its time.
sample='update 400000'
idle=$(run_jags)
keeping_all=$(($(run_jags 'monitor lambda' "$sample") - idle))
keeping_beta=$(($(run_jags "$sample") - idle))
run_jags "$sample" 'coda beta' >/dev/null
"$@" "$folder/CODAchain1.txt" "$keeping_all" "$keeping_beta"
