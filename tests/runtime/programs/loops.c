// Every schedule runs each iteration once.
#include "shapes.h"

enum { LENGTH = 101 };

// The first threads check, and clear, what the loop has counted.
static void check_once_each(int *counts, int length) {
#pragma omp barrier
  for (int n = omp_get_thread_num(); n < LENGTH; n += omp_get_num_threads()) {
    EXPECT(counts[n] == (n < length));
    counts[n] = 0;
  }
#pragma omp barrier
}

#define COUNT(n) __atomic_fetch_add(&shared[n], 1, __ATOMIC_RELAXED)
#define LOOP(Index, length, ...)                                                                                       \
  PRAGMA(omp for schedule(__VA_ARGS__) nowait)                                                                         \
  for (Index n = 0; n < (Index)length; n++) COUNT(n);                                                                  \
  check_once_each(shared, length);

static void member(int size, int *shared) {
  int length = size % 2 ? LENGTH : 5, own = omp_get_thread_num();
  LOOP(int, length, static)
  LOOP(unsigned long, length, static, 3)
  LOOP(int, length, static, 1 << 30)
  LOOP(unsigned, length, simd : static, 4)
  LOOP(int, length, dynamic)
  LOOP(long, length, nonmonotonic : dynamic, 7)
  LOOP(unsigned, length, guided, 2)
  LOOP(unsigned long, length, runtime)

  omp_set_schedule(omp_sched_static, 2);
#pragma omp for schedule(runtime) nowait
  for (int n = 0; n < LENGTH; n++) EXPECT(n / 2 % size == own);

  // The loop before may still be running.
#pragma omp for schedule(dynamic, 2) nowait
  for (int n = 0; n < LENGTH; n++) COUNT(n);
  check_once_each(shared, LENGTH);

#pragma omp for ordered schedule(static, 1)
  for (int n = 0; n < 20; n++)
#pragma omp ordered
    EXPECT(shared[200]++ == n);

#pragma omp sections
  {
    COUNT(0);
#pragma omp section
    COUNT(1);
#pragma omp section
    COUNT(2);
  }
  check_once_each(shared, 3);
}
DEFINE_IN_EVERY_TEAM(member)

#define LAST_OF(...)                                                                                                   \
  PRAGMA(omp parallel for num_threads(33) lastprivate(last) schedule(__VA_ARGS__))                                     \
  for (int n = 0; n < LENGTH; n++) last = n;                                                                           \
  EXPECT(last == LENGTH - 1);                                                                                          \
  last = 0;

static void distribute(int teams, int limit) {
  static int counts[3001];
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(limit) map(from : counts)
  for (int n = 0; n < COUNT_OF(counts); n++) counts[n] = 1;
#pragma omp target teams distribute num_teams(teams) thread_limit(limit) map(tofrom : counts)
  for (long n = 0; n < COUNT_OF(counts); n++) counts[n] += 2;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(limit) dist_schedule(static, 50)        \
    schedule(dynamic, 9) map(tofrom : counts)
  for (unsigned n = 0; n < COUNT_OF(counts); n++) counts[n] += 4;
  for (int n = 0; n < COUNT_OF(counts); n++) CHECK_EQ(counts[n], 7);
}

int main(void) {
  in_every_team();
#pragma omp target
  {
    int last = 0;
    LAST_OF(static) LAST_OF(static, 2) LAST_OF(dynamic, 3) LAST_OF(guided)
  }
  report("with lastprivate", 33);
  distribute(1, 77), distribute(33, 1), distribute(1100, 5);
  return passed();
}
