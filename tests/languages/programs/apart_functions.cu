#include "apart.h"

__device__ unsigned inputs[128];

static __shared__ unsigned row[32];

OUT_OF_LINE __device__ unsigned sum_of_block(unsigned value) {
  row[THREAD_ID] = value;
  __syncthreads();
  unsigned sum = 0;
  for (int i = 0; i < 32; i++) sum += row[i];
  __syncthreads();
  return sum;
}

// It leaves values in its own shared memory while a callee uses other such.
OUT_OF_LINE __device__ unsigned neighbours(unsigned value) {
  __shared__ unsigned own[33];
  own[THREAD_ID] = value;
  unsigned sum = sum_of_block(value + 1);
  unsigned next = own[(THREAD_ID + 1) % 32];
  __syncthreads();
  return sum + 3 * next;
}

static OUT_OF_LINE __device__ unsigned frame(unsigned value) {
  volatile unsigned slots[90];
  for (int i = 0; i < 90; i++) slots[i] = value + i;
  return slots[value % 90];
}

OUT_OF_LINE __device__ unsigned deep(unsigned value) {
  volatile unsigned slots[70];
  for (int i = 0; i < 70; i++) slots[i] = value * i;
  return frame(value) + frame(value + 5) + slots[value % 70];
}

OUT_OF_LINE __device__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) ^ (fibonacci(n - 2) + n); }

static OUT_OF_LINE __device__ unsigned is_odd(unsigned n) { return n ? 3 * is_even(n - 1) + n : 0; }
OUT_OF_LINE __device__ unsigned is_even(unsigned n) { return n ? 5 * is_odd(n - 1) + n : 1; }

// It would take more registers than a block of 1,024 threads leaves to each.
OUT_OF_LINE __device__ unsigned hungry(unsigned value) {
  unsigned held[128];
#pragma unroll
  for (int i = 0; i < 128; i++) held[i] = ((volatile unsigned *)inputs)[i] + value * i;
  value += ((volatile unsigned *)inputs)[0];
#pragma unroll
  for (int i = 127; i >= 0; i--) value = (value * 3 + held[i]) ^ (value >> 7);
  return value + held[9];
}

__device__ unsigned light(unsigned value) { return value * 7 + BLOCK_ID; }

__device__ Step steps[4] = {light, neighbours, hungry, fibonacci};

OUT_OF_LINE __device__ unsigned dispatch(unsigned which, unsigned value) { return 1 + steps[which](value); }

OUT_OF_LINE __device__ unsigned count_calls() {
  static unsigned calls;
  return ++calls;
}

// Nothing in its attributes says that it never returns.
OUT_OF_LINE __attribute__((weak)) __device__ void give_up(unsigned line, unsigned value) {
  inputs[0] = line + value;
  __builtin_trap();
}

__device__ Shape::~Shape() {}
__device__ Counted::~Counted() { count_calls(); }

struct Square : Shape {
  __device__ unsigned area(unsigned scale) const override { return scale * scale; }
};

struct Block : Shape {
  __device__ unsigned area(unsigned scale) const override { return sum_of_block(scale); }
};

__device__ inline void *operator new(unsigned long, void *place) { return place; }

OUT_OF_LINE __device__ Shape *make_shape(unsigned which) {
  static void *places[3];
  if (which > 2) give_up(__LINE__, which);
  if (which == 2) return new (places + 2) Counted;
  return which ? (Shape *)new (places + 1) Block : new (places) Square;
}
