// Team sizes, thread numbers, barriers, and regions with many arguments.
#include "shapes.h"

static void member(int size, int *shared) {
  int own = omp_get_thread_num();
  EXPECT(omp_get_num_threads() == size && own < size);
  EXPECT(omp_get_level() == 1 && omp_in_parallel() == (size > 1) && omp_get_team_size(1) == size);
  for (int round = 1; round <= 3; round++) {
    shared[own] = round * (own + 1);
#pragma omp barrier
    int next = (own + 1) % size;
    EXPECT(shared[next] == round * (next + 1));
#pragma omp barrier
  }
}
DEFINE_IN_EVERY_TEAM(member)

// Regions of different sizes follow each other, and each thread of each runs once.
static void sequence(int teams, int limit) {
  int runs = 0, wanted = 0;
#pragma omp target teams num_teams(teams) thread_limit(limit) map(tofrom : runs, wanted)
  {
    STAY_GENERIC();
    EXPECT(omp_get_num_teams() == teams && omp_get_thread_limit() <= limit);
    for (int asked = 100; asked > 0; asked /= 3) {
      EXPECT(omp_get_level() == 0 && omp_get_num_threads() == 1 && omp_get_thread_num() == 0);
      int size = asked < omp_get_thread_limit() ? asked : omp_get_thread_limit();
#pragma omp atomic
      wanted += asked == 11 ? 1 : size;
#pragma omp parallel num_threads(asked) if (asked != 11)
#pragma omp atomic
      runs++;
    }
  }
  report("in a sequence", limit);
  CHECK_EQ(runs, wanted);
}

// In SPMD mode all threads meet the region, and only one may run it.
static void inactive(int no) {
  int runs = 0;
#pragma omp target teams num_teams(3) map(tofrom : runs)
#pragma omp parallel if (no)
#pragma omp atomic
  runs++;
  CHECK_EQ(runs, 3);
}

#define TEN(X, p) X(p##0) X(p##1) X(p##2) X(p##3) X(p##4) X(p##5) X(p##6) X(p##7) X(p##8) X(p##9)
#define FIFTY(X, p) TEN(X, p##0) TEN(X, p##1) TEN(X, p##2) TEN(X, p##3) TEN(X, p##4)
#define ALL(X) FIFTY(X, 1) FIFTY(X, 2) FIFTY(X, 3)
#define DECLARE(n) int v##n = n;
#define ADD(n) +v##n
#define ADD_NUMBER(n) +n

static void many_arguments(void) {
  int total = 0;
#pragma omp target map(tofrom : total)
  {
    STAY_GENERIC();
    ALL(DECLARE)
#pragma omp parallel num_threads(2)
#pragma omp atomic
    total += 0 ALL(ADD);
  }
  CHECK_EQ(total, 2 * (0 ALL(ADD_NUMBER)));
}

int main(int count, char **words) {
  in_every_team();
  sequence(1, 1), sequence(33, 33), sequence(2, 50), sequence(3, 101);
  inactive(count > 9);
  many_arguments();
  return passed();
}
