#include <hip/hip_runtime.h>

__device__ int digit_sum(int number) { return number ? number % 10 + digit_sum(number / 10) : 0; }
