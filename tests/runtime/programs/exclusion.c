// Critical regions, locks, and regions for one thread.
#include "shapes.h"

struct Wide {
  long values[40];
};

static void member(int size, int *shared) {
  int own = omp_get_thread_num();
  omp_lock_t *lock = (omp_lock_t *)&shared[100];
  omp_nest_lock_t *nest = (omp_nest_lock_t *)&shared[104];
#pragma omp single
  omp_init_lock(lock), omp_init_nest_lock(nest), shared[0]++;
#pragma omp critical
  shared[1]++;
#pragma omp critical(named) hint(omp_sync_hint_contended)
  shared[2]++;
  omp_set_lock(lock);
  EXPECT(!omp_test_lock(lock));
  shared[3]++;
  omp_unset_lock(lock);
  omp_set_nest_lock(nest);
  EXPECT(omp_test_nest_lock(nest) == 2);
  omp_unset_nest_lock(nest);
  shared[4]++;
  omp_unset_nest_lock(nest);
#pragma omp masked filter(size - 1)
  shared[5] += own + 1;
#pragma omp master
  shared[6] += own + 1;
#pragma omp flush
#pragma omp barrier
  EXPECT(shared[0] == 1 && shared[6] == 1);
  for (int n = 1; n <= 5; n++) EXPECT(shared[n] == size);

  struct Wide wide = {{0}};
  char letter = 0;
#pragma omp single copyprivate(wide, letter)
  wide.values[0] = wide.values[39] = size, letter = 'x';
  EXPECT(wide.values[0] == size && wide.values[39] == size && letter == 'x');
}
DEFINE_IN_EVERY_TEAM(member)

int main(void) {
  in_every_team();
  int count = 0;
#pragma omp target teams distribute parallel for num_teams(33) thread_limit(3) map(tofrom : count)
  for (int n = 0; n < 200; n++)
#pragma omp critical
    count++;
  CHECK_EQ(count, 200);
  return passed();
}
