// Reductions over teams of every shape.
#include "shapes.h"

#pragma omp declare target
static int total;
#pragma omp end declare target

static void member(int size, int *shared) {
#pragma omp for reduction(+ : total) schedule(static, 1)
  for (int n = 0; n < 100; n++) total += n;
  EXPECT(total == 4950);
#pragma omp barrier
  total = 0;
}
DEFINE_IN_EVERY_TEAM(member)

struct Range {
  short low;
  double high;
};
#pragma omp declare reduction(widen : struct Range : omp_out.low = omp_in.low < omp_out.low ? omp_in.low : omp_out.low, \
                                  omp_out.high = omp_in.high > omp_out.high ? omp_in.high : omp_out.high)              \
    initializer(omp_priv = {9999, -1})

static void over_teams(int teams, int limit) {
  const long length = 2500, total = length * (length - 1) / 2;
  long sum = 0;
  struct Range range = {9999, -1};
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(limit) reduction(+ : sum)               \
    reduction(widen : range)
  for (int n = 0; n < length; n++) {
    sum += n;
    if (n + 3 < range.low) range.low = n + 3;
    if (n > range.high) range.high = n;
  }
  CHECK_EQ(sum, total);
  CHECK_EQ(range.low + (long)range.high, 3 + length - 1);

  // One that OpenMPOpt turns SPMD, and one that stays generic.
#pragma omp target teams num_teams(teams) thread_limit(limit) reduction(+ : sum)
#pragma omp parallel for reduction(+ : sum)
  for (int n = 0; n < 40; n++) sum++;
  CHECK_EQ(sum, total + 40 * teams);
#pragma omp target teams num_teams(teams) thread_limit(limit) reduction(+ : sum)
  {
    STAY_GENERIC();
    sum += omp_get_team_num() + 1;
  }
  CHECK_EQ(sum, total + 40 * teams + teams * (teams + 1) / 2);
}

// A value's depth is the longest chain of combinations behind it.
#pragma omp declare reduction(chain : int : omp_out = (omp_out > omp_in ? omp_out : omp_in) + 1) initializer(omp_priv = 0)

static void teams_are_combined_in_parallel(void) {
  int depth = 0;
#pragma omp target teams distribute parallel for num_teams(1024) thread_limit(64) reduction(chain : depth)
  for (int n = 0; n < 1024; n++) {}
  CHECK_EQ(depth < 40, 1);
}

// With a clause, the link cannot tell the team from the code.
static void with_fewer_threads(int teams, int threads) {
  double sum = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(96) num_threads(threads) reduction(+ : sum)
  for (int n = 0; n < 9000; n++) sum += omp_get_num_threads() == threads;
  CHECK_EQ(sum, 9000);
}

int main(void) {
  in_every_team();
  over_teams(1, 127), over_teams(33, 33), over_teams(33, 1), over_teams(1100, 3), over_teams(70, 97);
  teams_are_combined_in_parallel();
  with_fewer_threads(5, 1), with_fewer_threads(80, 40);
  int count = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(1023) reduction(+ : count)
  for (int n = 0; n < 3000; n++) count++;
  CHECK_EQ(count, 3000);
  return passed();
}
