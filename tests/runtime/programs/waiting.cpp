// The ways in which threads of one wave wait for each other, and must then see what the others have written.
#include "shapes.h"

enum { TEAMS = 3, THREADS = 70, ALL = TEAMS * THREADS };

#pragma omp declare target
static omp_lock_t lock, other;
// Each has a cache line to itself.
alignas(64) static int count;
alignas(64) static int is_ready;
alignas(64) static int seen[ALL];

struct Guard {
  OUT_OF_LINE Guard();
  OUT_OF_LINE ~Guard() { omp_unset_lock(&lock); }
};

// Outside its class, it gets an alias.
#pragma omp declare target
Guard::Guard() { omp_set_lock(&lock); }
#pragma omp end declare target

static int with_plain_calls(int) {
  omp_set_lock(&lock);
  int before = count++;
  omp_unset_lock(&lock);
  return before;
}

static int with_a_guard(int) {
  Guard guard;
  return count++;
}

static int with_two_ways_out(int own) {
  omp_set_lock(&lock);
  int before = count++;
  if ((before + own) % 3 == 0) {
    omp_unset_lock(&lock);
    omp_set_dynamic(0);
    return before;
  }
  omp_unset_lock(&lock);
  return before;
}

static int hand_over_hand(int) {
  omp_set_lock(&lock);
  omp_set_lock(&other);
  omp_unset_lock(&lock);
  int before = count++;
  omp_unset_lock(&other);
  return before;
}

static int by_testing(int) {
  while (!omp_test_lock(&lock)) {}
  int before = count++;
  omp_unset_lock(&lock);
  return before;
}
#pragma omp end declare target

// Each thread must draw another number.
template <int (*draw)(int)> static void check(const char *name) {
#pragma omp target
  count = 0, __builtin_memset(seen, 0, sizeof seen);
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
#pragma omp parallel num_threads(THREADS)
  seen[draw(omp_get_thread_num())]++;
#pragma omp target
  for (int n = 0; n < ALL; n++) EXPECT(seen[n] == 1);
  report(name, THREADS);
}

static void check_one_test_a_team(void) {
  int winners = 0;
#pragma omp target
  count = 0;
#pragma omp target teams num_teams(9) thread_limit(1) map(tofrom : winners)
#pragma omp parallel
  if (omp_test_lock(&lock)) {
    count++;
    __atomic_fetch_add(&winners, 1, __ATOMIC_RELAXED);
    omp_unset_lock(&lock);
  }
  CHECK_EQ(winners > 1, 1);
  CHECK_EQ(ON_DEVICE(count), winners);
}

static void check_a_flag(void) {
#pragma omp target
  count = 1;
#pragma omp target teams num_teams(2) thread_limit(1)
#pragma omp parallel
  if (omp_get_team_num() == 0) {
    count++;
#pragma omp flush
    __atomic_store_n(&is_ready, 1, __ATOMIC_RELAXED);
  } else {
    while (!__atomic_load_n(&is_ready, __ATOMIC_RELAXED)) {}
#pragma omp flush
    EXPECT(count == 2);
  }
  report("after a flush", 1);
}

static void check_workers(void) {
#pragma omp target
  count = 1;
#pragma omp target
  {
    STAY_GENERIC();
    count++;
#pragma omp parallel num_threads(THREADS)
    if (omp_get_thread_num() == 1) count *= 3;
    count++;
  }
  CHECK_EQ(ON_DEVICE(count), 7);
}

int main() {
#pragma omp target
  omp_init_lock(&lock), omp_init_lock(&other);
  check<with_plain_calls>("with plain calls");
  check<with_a_guard>("with a guard");
  check<with_two_ways_out>("with two ways out");
  check<hand_over_hand>("hand over hand");
  check<by_testing>("by testing");
  check_one_test_a_team();
  check_a_flag();
  check_workers();
  return passed();
}
