// NVIDIA's own occupancy calculator. Arguments: sm, threads an SM, KiB of shared memory an SM, registers, shared bytes.
#include <cstdio>
#include <cstdlib>
#include <cuda_occupancy.h>

int main(int, char **arguments) {
  const int sm = atoi(arguments[1]), block = 256;
  cudaOccDeviceProp device;
  device.computeMajor = sm / 10;
  device.computeMinor = sm % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = atoi(arguments[2]);
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = atoi(arguments[3]) << 10;
  device.reservedSharedMemPerBlock = sm < 80 ? 0 : 1024;
  device.numSms = 1;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = block;
  kernel.numRegs = atoi(arguments[4]);
  kernel.sharedSizeBytes = atoi(arguments[5]);

  cudaOccDeviceState state;
  cudaOccResult result;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block, 0) != CUDA_OCC_SUCCESS)
    return 1;
  printf("%d", 100 * result.activeBlocksPerMultiprocessor * block / device.maxThreadsPerMultiprocessor);
}
