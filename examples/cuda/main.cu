// Counts the Collatz steps of the first numbers, with a device function from another file.
#include <cstdio>
#include <cuda_runtime.h>

__device__ int steps_to_one(long number);

__global__ void count_steps(int *steps) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  steps[index] = steps_to_one(index + 1);
}

int main() {
  int steps[64], *on_device;
  if (cudaMalloc(&on_device, sizeof steps) != cudaSuccess)
    return std::puts("no GPU"), 1;
  count_steps<<<2, 32>>>(on_device);
  if (cudaGetLastError() != cudaSuccess || cudaMemcpy(steps, on_device, sizeof steps, cudaMemcpyDeviceToHost) != cudaSuccess)
    return std::puts("the kernel failed"), 1;
  std::printf("27 takes %d steps\n", steps[26]);
  return cudaFree(on_device);
}
