#include "grid.h"

static __global__ void step(const int *old, int *next) {
  int at = threadIdx.x, left = (at + cell_count - 1) % cell_count, right = (at + 1) % cell_count;
  next[at] = old[at] + flow(old[left], old[at]) + flow(old[right], old[at]);
  if (at == 0)
    steps_taken++;
}

void spread(int *cells, int *spare, int steps) {
  for (int done = 0; done < steps; done += 2) {
    step<<<1, cell_count>>>(cells, spare);
    step<<<1, cell_count>>>(spare, cells);
  }
}
