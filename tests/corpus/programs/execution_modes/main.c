// Only the link sees what these kernels call, so it is there that OpenMPOpt rewrites them: it adds calls to
// runtime functions that nothing named before, and changes the kernel's environment.
//
// execution mode: spmd 2
// execution mode: turned_spmd 3
// execution mode: generic 1
#include "check.h"
#include "rows.h"

static int grid[ROWS][COLUMNS];

static void spmd(void) {
#pragma omp target teams distribute parallel for collapse(2) num_teams(2) thread_limit(64) map(from: grid)
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++) grid[row][column] = row + column;
}

// The store before the parallel region needs a guard, so that one thread does it.
static void turned_spmd(void) {
#pragma omp target teams distribute num_teams(2) map(tofrom: grid)
  for (int row = 0; row < ROWS; row++) {
    grid[row][0] += 1000;
    add_to_row(grid[row], 1);
  }
}

static void generic(void) {
#pragma omp target teams distribute num_teams(2) thread_limit(96) map(tofrom: grid)
  for (int row = 0; row < ROWS; row++) {
    add_to_row(grid[row], team_size_outside_parallel());
    double_row(grid[row]);
  }
}

int main(void) {
  spmd();
  turned_spmd();
  generic();
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      CHECK_EQ(grid[row][column], 2 * (row + column + (column ? 0 : 1000) + 2));
  return passed();
}
