#include "rows.h"
#include <omp.h>

void add_to_row(int *row, int amount) {
#pragma omp parallel for firstprivate(row, amount)
  for (int column = 0; column < COLUMNS; column++) row[column] += amount;
}

void double_row(int *row) {
#pragma omp parallel for
  for (int column = 0; column < COLUMNS; column++) row[column] *= 2;
}

int team_size_outside_parallel(void) {
  // OpenMPOpt cannot tell that every thread may run this, so the caller stays generic.
  __asm__ volatile("" ::: "memory");
  return omp_get_num_threads();
}
