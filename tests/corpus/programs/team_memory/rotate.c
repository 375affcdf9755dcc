#include "tile.h"

int rotated_sum(void) {
  int sum = 0;
#pragma omp target map(tofrom: sum)
  {
#pragma omp parallel for
    for (int i = 0; i < TILE; i++) store_in_tile(i, 3 * i);
#pragma omp parallel for
    for (int i = 0; i < TILE; i++) widen_from_tile(i);
    for (int i = 0; i < TILE; i++) sum += i * load_widened(i);
  }
  return sum;
}
