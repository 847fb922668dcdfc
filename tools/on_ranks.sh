#!/usr/bin/env bash
# usage: tools/on_ranks.sh RANKS PROGRAM [ARG...]
#
# Runs a program on ranks of this machine alone, however few its cores. The settings are Open MPI's.
set -euo pipefail

export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
# The components are the defaults that users get, with their sockets on the loopback interface.
export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated
if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
exec "${MPIEXEC:-mpirun}" -n "$@"
