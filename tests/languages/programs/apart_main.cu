// Prints a checksum of what each kernel's threads computed. This is what the stock wrapper's HIP program prints:
//
// prints: 29f4c2e0 4741ba80 69880000 7b9b6860 c0127a4a 6ea7b73c 5fa1750a 9d7631dc 324f683e b47a8adc 7e6103df bde6a2fc done
#include "apart.h"

#define BOUNDS(threads) __attribute__((launch_bounds(threads)))
#define RESULT cells[BLOCK_ID * 32 + THREAD_ID]

static __device__ Step stored;
static __device__ Shape *shapes[3];

__global__ void fill(unsigned *cells) {
  for (int i = THREAD_ID; i < 128; i += 32) inputs[i] = i * 2654435761u;
  RESULT = light(THREAD_ID);
}

// Its own shared memory, static and dynamic, must not overlap that of its callees.
__global__ void own_memory(unsigned *cells) {
  __shared__ unsigned fixed[32];
  extern __shared__ unsigned dynamic[];
  fixed[THREAD_ID] = 100 + THREAD_ID;
  dynamic[THREAD_ID] = 1000 * THREAD_ID;
  unsigned found = neighbours(THREAD_ID);
  RESULT = found + fixed[31 - THREAD_ID] + dynamic[31 - THREAD_ID];
}

__global__ void one_variable(unsigned *cells) { RESULT = sum_of_block(THREAD_ID + BLOCK_ID); }

__global__ void stack(unsigned *cells) { RESULT = deep(THREAD_ID); }

__global__ void recursion(unsigned *cells) { RESULT = fibonacci(THREAD_ID % 7) + is_even(THREAD_ID % 5); }

__global__ BOUNDS(1024) void wide(unsigned *cells) { RESULT = hungry(THREAD_ID); }

__global__ BOUNDS(64) void narrow(unsigned *cells) { RESULT = hungry(THREAD_ID + 1); }

// Many values, some the same in every thread, live through calls.
__global__ void holding(unsigned *cells) {
  unsigned held[40], common[12];
#pragma unroll
  for (int i = 0; i < 40; i++) held[i] = ((volatile unsigned *)inputs)[i] * THREAD_ID;
#pragma unroll
  for (int i = 0; i < 12; i++) common[i] = inputs[BLOCK_ID + 5 * i];
  unsigned value = deep(THREAD_ID) + hungry(THREAD_ID) + sum_of_block(THREAD_ID);
#pragma unroll
  for (int i = 0; i < 40; i++) value = value * 5 + (held[i] ^ common[i % 12]);
  RESULT = value;
}

__global__ BOUNDS(512) void table(unsigned *cells) {
  unsigned value = 0;
  for (int which = 0; which < 4; which++) value = 9 * value + steps[which](THREAD_ID % 6);
  RESULT = value;
}

__global__ void table_in_callee(unsigned *cells) { RESULT = dispatch(1, THREAD_ID) + dispatch(2, THREAD_ID); }

__global__ void store(unsigned *cells) {
  RESULT = 0;
  if (THREAD_ID + BLOCK_ID > 0) return;
  stored = neighbours;
  for (int which = 0; which < 3; which++) shapes[which] = make_shape(which);
  RESULT = count_calls();
}

__global__ void use(unsigned *cells) {
  unsigned value = stored(THREAD_ID) + 10 * (stored == steps[1]) + 100 * (stored == light) + 1000 * (steps[0] == light);
  value += shapes[0]->area(THREAD_ID) + shapes[1]->area(THREAD_ID);
  if (THREAD_ID + BLOCK_ID == 0) {
    shapes[2]->~Shape();
    Counted();
    value += count_calls();
  }
  RESULT = value;
}

int main() {
  unsigned *cells, found[64];
  cudaMalloc(&cells, sizeof found);
  void (*kernels[])(unsigned *) = {fill,   own_memory, one_variable, stack,           recursion, wide,
                                   narrow, holding,    table,        table_in_callee, store,     use};
  for (auto kernel : kernels) {
    kernel<<<2, 32, 32 * sizeof(unsigned)>>>(cells);
    cudaMemcpy(found, cells, sizeof found, from_device);
    unsigned sum = 0;
    for (unsigned value : found) sum = sum * 31 + value;
    printf("%08x ", sum);
  }
  printf("done\n");
  return cudaFree(cells);
}
