// No region here has a clause or is nested, so the link knows each team and the runtime stores none.
#include "shapes.h"

static void combined(int teams, int limit) {
  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(limit) reduction(+ : sum)
  for (int n = 0; n < 3000; n++) sum += n + (omp_get_num_threads() != limit) + (omp_get_level() != 1);
  CHECK_EQ(sum, 3000L * 2999 / 2);
}

// Each region reads what other threads wrote in the one before, and the code between them reads and writes it too.
static void in_steps(int teams, int limit) {
  enum { ROWS = 5, WIDTH = 150 };
  int cells[ROWS][WIDTH], next[ROWS][WIDTH], sums[ROWS];
#pragma omp target teams distribute num_teams(teams) thread_limit(limit) map(alloc : cells, next) map(from : sums)
  for (int row = 0; row < ROWS; row++) {
#pragma omp parallel for
    for (int n = 0; n < WIDTH; n++) cells[row][n] = n + row;
    int last = cells[row][WIDTH - 1], sum = 0;
#pragma omp parallel for
    for (int n = 0; n < WIDTH; n++) next[row][n] = cells[row][WIDTH - 1 - n] + last;
#pragma omp parallel
    {
#pragma omp for
      for (int n = 0; n < WIDTH; n++) cells[row][n] = next[row][(n + 70) % WIDTH];
#pragma omp barrier
#pragma omp for reduction(+ : sum)
      for (int n = 0; n < WIDTH; n++) sum += cells[row][WIDTH - 1 - n];
    }
    sums[row] = sum;
  }
  for (int row = 0; row < ROWS; row++) CHECK_EQ(sums[row], WIDTH * (WIDTH - 1) / 2 + WIDTH * (2 * row + WIDTH - 1));
}

int main(void) {
  combined(1, 1), combined(3, 33), combined(70, 97), combined(130, 64);
  in_steps(2, 97), in_steps(5, 128), in_steps(7, 1);
  int count = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(1023) reduction(+ : count)
  for (int n = 0; n < 3000; n++) count++;
  CHECK_EQ(count, 3000);
  return passed();
}
