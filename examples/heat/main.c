// Heat spreads around a ring. None may be lost, and the kernels must run on a device.
#include "heat.h"
#include <omp.h>
#include <stdio.h>

static double ring[CELLS], scratch[CELLS];

static void spread(const double *from, double *to) {
#pragma omp target teams distribute parallel for map(to : from[0 : CELLS]) map(from : to[0 : CELLS])
  for (int i = 0; i < CELLS; i++)
    to[i] = next_temperature(from[(i + CELLS - 1) % CELLS], from[i], from[(i + 1) % CELLS]);
}

static double total(const double *cells) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : cells[0 : CELLS])
  for (int i = 0; i < CELLS; i++)
    sum += cells[i];
  return sum;
}

int main(void) {
  int on_device = 0;
#pragma omp target map(from : on_device)
  on_device = !omp_is_initial_device();

  conductivity = 0.25;
#pragma omp target update to(conductivity)
  ring[0] = 1024;
  for (int step = 0; step < 2; step++) {
    spread(ring, scratch);
    spread(scratch, ring);
  }

  double heat = total(ring);
  printf("peak %g, total %g, ran on %s\n", ring[0], heat, on_device ? "a device" : "the host");
  return ring[0] == 280 && heat == 1024 && on_device ? 0 : 1;
}
