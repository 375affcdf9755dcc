#pragma once
#include <hip/hip_runtime.h>

constexpr int cell_count = 64;

extern __device__ int steps_taken;

__device__ int flow(int from, int to);

// Lets the heat in `cells` spread. `spare` has the same size.
void spread(int *cells, int *spare, int steps);
