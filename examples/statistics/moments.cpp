#include "statistics.h"

statistics::Moments statistics::moments(const double *values, int count) {
  double sum = 0, squares = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum, squares) map(to : values[0 : count])
  for (int i = 0; i < count; i++) {
    sum += values[i];
    squares += values[i] * values[i];
  }
  double mean = sum / count;
  return {mean, squares / count - mean * mean};
}
