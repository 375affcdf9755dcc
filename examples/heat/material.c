// Device code that the kernels of main.c call, so that the link has work to do across files.
#include "heat.h"

#pragma omp declare target
double conductivity = 0.1;

double next_temperature(double left, double own, double right) {
  return own + conductivity * (left - 2 * own + right);
}
#pragma omp end declare target
