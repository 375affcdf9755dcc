#include "statistics.h"

void statistics::histogram(const double *values, int count, int *counts, int bins) {
#pragma omp target teams distribute parallel for map(to : values[0 : count]) map(tofrom : counts[0 : bins])
  for (int i = 0; i < count; i++) {
#pragma omp atomic
    counts[static_cast<int>(values[i] * bins)]++;
  }
}
