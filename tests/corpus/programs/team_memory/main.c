// Kernels in two files reach shared-memory (LDS) variables only through functions in a third. amdgcn lays these
// out per module, so a kernel in another part than those functions would reserve no room for them.
//
// amdgcn at least: reversed_sum group_segment_fixed_size 1024
// amdgcn at least: rotated_sum group_segment_fixed_size 3072
#include "check.h"
#include "tile.h"

static int reversed_sum(void) {
  int sum = 0;
#pragma omp target parallel reduction(+: sum)
  {
#pragma omp for
    for (int i = 0; i < TILE; i++) store_in_tile(i, i);
#pragma omp for
    for (int i = 0; i < TILE; i++) sum += i * load_from_tile(TILE - 1 - i);
  }
  return sum;
}

int main(void) {
  int reversed = 0, rotated = 0;
  for (int i = 0; i < TILE; i++) {
    reversed += i * (TILE - 1 - i);
    rotated += i * 3 * ((i + 1) % TILE);
  }
  CHECK_EQ(reversed_sum(), reversed);
  CHECK_EQ(rotated_sum(), rotated);
  return passed();
}
