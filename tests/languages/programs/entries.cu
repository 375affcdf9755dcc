// One of each thing that gets registered.
#include "gpu.h"

__device__ int plain = 3;
__constant__ long table[3];
__device__ int limit(int);

extern "C" __global__ void first(int *cell) { *cell = limit(plain + table[1]); }

template <class T> __global__ void fill(T *cell) { *cell = 1; }
template __global__ void fill(short *);

#ifdef __HIP__
template <class T, int type> struct __attribute__((device_builtin_surface_type)) surface { long handle; };
template <class T, int type, int normalized> struct __attribute__((device_builtin_texture_type)) texture { long handle; };
surface<void, 2> canvas;
texture<float, 3, 1> picture;
__attribute__((managed)) __device__ double both_sides[2] = {1, 2};
#endif

int main() { printf("main\n"); }
