// Reductions over threads and teams in two files, which both define the front end's weak scratch variables.
#include "check.h"

enum { COUNT = 1000 };

long sum_of_row_sums(const int *values, int rows, int columns);

int main(void) {
  int values[COUNT], want_largest = 0;
  long want_sum = 0;
  for (int i = 0; i < COUNT; i++) {
    want_sum += values[i] = i * 7919 % 1009;
    if (values[i] > want_largest) want_largest = values[i];
  }

  int largest = 0;
  double halves = 0;
#pragma omp target teams distribute parallel for num_teams(5) reduction(max: largest) reduction(+: halves)
  for (int i = 0; i < COUNT; i++) {
    if (values[i] > largest) largest = values[i];
    halves += 0.5 * values[i];
  }
  CHECK_EQ(largest, want_largest);
  CHECK_EQ(2 * halves, want_sum);
  CHECK_EQ(sum_of_row_sums(values, 10, COUNT / 10), want_sum);
  return passed();
}
