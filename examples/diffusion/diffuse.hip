// Heats one cell of a ring, and lets a library spread the heat.
#include "grid.h"
#include <cstdio>

__global__ void count_steps(int *count) { *count = steps_taken; }

int main() {
  int *cells;
  if (hipMallocManaged(&cells, 2 * cell_count * sizeof(int)) != hipSuccess)
    return std::puts("no GPU"), 1;
  int *spare = cells + cell_count, total = 0;
  for (int at = 0; at < cell_count; at++)
    cells[at] = at == 0 ? 4096 : 0;
  spread(cells, spare, 4);
  count_steps<<<1, 1>>>(spare);
  if (hipDeviceSynchronize() != hipSuccess)
    return std::puts("a kernel failed"), 1;
  for (int at = 0; at < cell_count; at++)
    total += cells[at];
  std::printf("peak %d, total %d after %d steps\n", cells[0], total, *spare);
}
