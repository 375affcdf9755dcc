// Kernels in two files that share all that parts must not copy.
#pragma once
#include "gpu.h"

extern __device__ int counter;
extern __constant__ int factors[4];

struct Shape {
  __device__ virtual int area() const = 0;
};

__device__ int next_ticket();
__global__ void build(Shape **shape, int (**function)());
__global__ void reverse(int *cells);
void launch_namesake(int *cells);

template <class T> __global__ void add(T *cells, char step, double scale) { cells[0] += step * scale * factors[1]; }
