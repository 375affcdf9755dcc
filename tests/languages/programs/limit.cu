#include "gpu.h"

__device__ int limit(int value) { return value > 9 ? 9 : value; }

extern "C" __global__ void second(int *cell) { *cell = limit(*cell); }
