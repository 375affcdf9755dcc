// Functions of several sizes, for another file's kernels to call.
#include "library.h"

#define ROUND x = (x ^ x >> 7) * 2654435761u + y, y = (y ^ x) + (y >> 3);
#define TEN(what) what what what what what what what what what what

#pragma omp declare target
unsigned small(unsigned x, unsigned y) {
  TEN(ROUND)
  return x + y;
}

unsigned large(unsigned x, unsigned y) {
  TEN(TEN(ROUND ROUND))
  return x + y;
}

__attribute__((noinline)) unsigned kept_apart(unsigned x) { return x * x + 5; }
unsigned nickname(unsigned x) __attribute__((alias("kept_apart")));

unsigned looping(unsigned x, int rounds) {
  for (int i = 0; i < rounds; i++) x = (x ^ x >> 11) * 40503u + i;
  return x;
}
#pragma omp end declare target
