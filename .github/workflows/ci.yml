# What .ci/run checks, each header alone, and the whole test suite under each entry of `./dev matrix`.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  list:
    runs-on: ubuntu-24.04
    outputs:
      commands: ${{ steps.list.outputs.commands }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: |
          commands=$(./dev matrix --list | jq -Rnc '[".ci/run", "./dev headers", "./dev matrix --whole " + inputs]')
          echo "commands=$commands" >>"$GITHUB_OUTPUT"

  check:
    name: ${{ matrix.command }}
    needs: list
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        command: ${{ fromJSON(needs.list.outputs.commands) }}
    container:
      image: debian:12 # its packages are the oldest supported, and ./dev installs those it needs
      options: --security-opt seccomp=unconfined # ThreadSanitizer turns address randomisation off
    defaults:
      run:
        shell: bash
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Run
        env:
          COMMAND: ${{ matrix.command }}
        run: |
          bash -c "$COMMAND" | tee "$RUNNER_TEMP/log"
          sed -n 's/^matrix: \(.*SKIPPED.*\)/::warning::\1/p' "$RUNNER_TEMP/log"
