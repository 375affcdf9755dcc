// Regions inside regions, and the settings that each thread inherits.
#include "shapes.h"

static void descend(int level, int depth, int outermost) {
  if (level > depth) return;
#pragma omp parallel
  {
    EXPECT(omp_get_level() == level && omp_get_num_threads() == 1 && omp_get_thread_num() == 0);
    EXPECT(omp_get_ancestor_thread_num(1) == outermost && omp_get_ancestor_thread_num(level) == 0);
    EXPECT(omp_get_team_size(level) == 1 && omp_get_team_size(level + 1) == -1);
    int sum = 0;
#pragma omp for schedule(dynamic)
    for (int n = 0; n < 2; n++) {
      descend(level + 1, depth, outermost);
      sum += n + 1;
    }
#pragma omp parallel for reduction(+ : sum)
    for (int n = 0; n < 4; n++) sum += n;
    EXPECT(sum == 9);
  }
}

static void member(int size, int *shared) {
  int own = omp_get_thread_num();
  // Threads are at different depths at one time, and OpenMPOpt does not see where the pointer leads.
  void (*volatile pointer)(int, int, int) = descend;
  pointer(2, 1 + own % 3, own);
  EXPECT(omp_get_level() == 1 && omp_get_thread_num() == own && omp_get_num_threads() == size);
  omp_set_num_threads(own % 2 + 1);
#pragma omp barrier
  EXPECT(omp_get_max_threads() == (size == 1 ? 1 : own % 2 + 1));
}
DEFINE_IN_EVERY_TEAM(member)

int main(void) {
  in_every_team();
#pragma omp target
  {
    omp_set_num_threads(5);
#pragma omp parallel
    {
      EXPECT(omp_get_num_threads() == 5 && omp_get_max_threads() == 5);
      omp_set_num_threads(2);
    }
    EXPECT(omp_get_max_threads() == 5);
    omp_set_max_active_levels(0);
#pragma omp parallel
    EXPECT(omp_get_num_threads() == 1 && omp_get_active_level() == 0);
  }
  report("with settings", 5);
  return passed();
}
