// Kernels that only the host uses, and that have nothing in common.
#include "gpu.h"

extern "C" __device__ int printf(const char *, ...);
// From ROCm's device libraries.
extern "C" __device__ __attribute__((address_space(1))) char *__printf_alloc(unsigned) { return nullptr; }

template <int number> __global__ void store(int *cell) {
  *cell = number;
#ifdef PRINTS
  printf("%d\n", number);
#endif
}

void *kernels[] = {(void *)store<1>, (void *)store<2>, (void *)store<3>};
