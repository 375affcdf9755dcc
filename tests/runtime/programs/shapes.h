// Ways to start a team, for the runtime's test programs.
#pragma once

#include "../../corpus/programs/check.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define COUNT_OF(array) (int)(sizeof(array) / sizeof(array)[0])

// A call that OpenMPOpt cannot run in all threads.
#define STAY_GENERIC() omp_set_dynamic(0)

// Device code notes the line of a check that fails, and the host reports it.
#pragma omp declare target
static int failed_line;
#pragma omp end declare target
#define EXPECT(...)                                                                                                    \
  do {                                                                                                                 \
    if (!(__VA_ARGS__)) __atomic_store_n(&failed_line, __LINE__, __ATOMIC_RELAXED);                                    \
  } while (0)

static inline void report(const char *context, int size) {
  int line = ON_DEVICE(failed_line);
  if (line == 0) return;
  printf("line %d fails %s, size %d\n", line, context, size);
  exit(1);
}

// One thread, parts of warps, whole warps, and whole blocks.
static const int team_sizes[] = {1, 2, 31, 33, 64, 77, 96};

// Defines `in_every_team(void)`, which has each member of a team of each size and mode call `member(size, shared)`.
// `shared` is 256 zeroed ints.
#define DEFINE_IN_EVERY_TEAM(member)                                                                                   \
  static void in_every_team(void) {                                                                                    \
    for (int n = 0; n < COUNT_OF(team_sizes); n++) {                                                                   \
      int size = team_sizes[n], shared[256] = {0};                                                                     \
      PRAGMA(omp target parallel num_threads(size) map(to : shared))                                                   \
      member(size, shared);                                                                                            \
      report("in a whole SPMD block", size);                                                                           \
      PRAGMA(omp target teams num_teams(1) thread_limit(127) map(to : shared))                                         \
      PRAGMA(omp parallel num_threads(size))                                                                           \
      member(size, shared);                                                                                            \
      report("in part of an SPMD block", size);                                                                        \
      PRAGMA(omp target map(to : shared)) {                                                                            \
        STAY_GENERIC();                                                                                                \
        PRAGMA(omp parallel num_threads(size))                                                                         \
        member(size, shared);                                                                                          \
      }                                                                                                                \
      report("in generic mode", size);                                                                                 \
    }                                                                                                                  \
  }
