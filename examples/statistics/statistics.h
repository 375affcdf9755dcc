#pragma once

namespace statistics {

struct Moments {
  double mean, variance;
};

Moments moments(const double *values, int count);

// Counts the values in each of `bins` equal slices of [0, 1).
void histogram(const double *values, int count, int *counts, int bins);

} // namespace statistics
