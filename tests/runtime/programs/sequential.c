// Calls in the sequential code of kernels that OpenMPOpt would like to turn SPMD.
#include "shapes.h"

enum { THREADS = 64, ROWS = 4 };

#define EACH_THREAD_SEES(expected, value)                                                                              \
  PRAGMA(omp parallel for) for (int n = 0; n < THREADS; n++) EXPECT((value) == (expected))

#pragma omp declare target
static void rows_of_regions(int *rows) {
#pragma omp for schedule(dynamic)
  for (int row = 0; row < ROWS; row++) {
    ++*rows;
#pragma omp parallel for schedule(runtime) num_threads(2)
    for (int n = 0; n < 9; n++) EXPECT(omp_get_level() == 1);
  }
}
#pragma omp end declare target

int main(int count, char **words) {
#pragma omp target teams num_teams(1) thread_limit(THREADS)
  {
    int *cells = malloc(count * THREADS * sizeof *cells);
#pragma omp parallel for firstprivate(cells)
    for (int n = 0; n < THREADS; n++) cells[n] = n;
#pragma omp parallel for firstprivate(cells)
    for (int n = 0; n < THREADS; n++) EXPECT(cells[THREADS - 1 - n] == THREADS - 1 - n);
    free(cells);
  }
  report("with malloc", THREADS);

  omp_nest_lock_t lock;
#pragma omp target teams num_teams(1) thread_limit(THREADS) map(alloc : lock)
  {
    omp_init_nest_lock(&lock);
    omp_set_nest_lock(&lock);
    int depth = omp_test_nest_lock(&lock);
#pragma omp parallel for firstprivate(depth)
    for (int n = 0; n < THREADS; n++) EXPECT(depth == 2);
  }
  report("with a nest lock", THREADS);

#pragma omp target teams num_teams(1) thread_limit(THREADS)
  {
    omp_set_default_allocator(omp_large_cap_mem_alloc);
    EACH_THREAD_SEES(omp_large_cap_mem_alloc, omp_get_default_allocator());
  }
#pragma omp target teams num_teams(1) thread_limit(THREADS)
  {
    omp_set_default_device(3);
    EACH_THREAD_SEES(3, omp_get_default_device());
  }
  report("with settings", THREADS);

  int rows = 0;
#pragma omp target map(tofrom : rows)
  {
    omp_set_schedule(omp_sched_static, 1);
    rows_of_regions(&rows);
  }
  CHECK_EQ(rows, ROWS);
  return passed();
}
