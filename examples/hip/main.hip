// Sums the digits of some numbers, with a device function from another file.
#include <cstdio>
#include <hip/hip_runtime.h>

__device__ int digit_sum(int number);

__global__ void sum_digits(int *cells) { cells[threadIdx.x] = digit_sum(cells[threadIdx.x]); }

int main() {
  int cells[] = {1984, 2001, 451}, *shared;
  if (hipMallocManaged(&shared, sizeof cells) != hipSuccess)
    return std::puts("no GPU"), 1;
  __builtin_memcpy(shared, cells, sizeof cells);
  sum_digits<<<1, 3>>>(shared);
  if (hipDeviceSynchronize() != hipSuccess)
    return std::puts("the kernel failed"), 1;
  std::printf("%d %d %d\n", shared[0], shared[1], shared[2]);
}
