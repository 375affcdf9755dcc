// Nothing here can be optimized while the kernels' file is compiled.
#include <omp.h>

#pragma omp declare target
int level(void) { return omp_get_level(); }

void fill(int *slots, int count) {
  for (int i = 0; i < count; i++) slots[i] = i * i;
}

int square(int x) { return x * x; }
#pragma omp end declare target
