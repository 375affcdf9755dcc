# Where scripts/setup puts the tools. Sourced by the other scripts.
# shellcheck shell=bash disable=SC2034
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=${OFFLINK_TOOLS:-$ROOT/.tools}
OPENMP_19=$TOOLS/omp19/usr/lib/llvm-19/lib
CUDA=$TOOLS/cuda/nvidia/cu13
ROCM_DEVICE_LIBS=/usr/lib/$(uname -m)-linux-gnu/amdgcn/bitcode
