#include "grid.h"

__device__ int steps_taken;

__device__ int flow(int from, int to) { return (from - to) / 4; }
