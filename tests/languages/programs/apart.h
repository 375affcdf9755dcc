// Functions that stay out of line, and that kernels of another file reach by name and through pointers.
#pragma once
#include "gpu.h"

#define OUT_OF_LINE __attribute__((noinline))

using Step = unsigned (*)(unsigned);

struct Shape {
  __device__ virtual ~Shape();
  __device__ virtual unsigned area(unsigned scale) const { return 0; }
  __device__ static void operator delete(void *) {}
};

// For AMD, clang makes one of a destructor's names an alias of another.
struct Counted : Shape {
  __device__ ~Counted() override;
};

extern __device__ unsigned inputs[128];
extern __device__ Step steps[4];

__device__ unsigned sum_of_block(unsigned);
__device__ unsigned neighbours(unsigned);
__device__ unsigned deep(unsigned);
__device__ unsigned fibonacci(unsigned);
__device__ unsigned is_even(unsigned);
__device__ unsigned hungry(unsigned);
__device__ unsigned light(unsigned);
__device__ unsigned dispatch(unsigned which, unsigned);
__device__ unsigned count_calls();
__device__ void give_up(unsigned line, unsigned value);
__device__ Shape *make_shape(unsigned which);
