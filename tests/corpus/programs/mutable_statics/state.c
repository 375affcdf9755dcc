#include "state.h"

#pragma omp declare target
static int total = 7;
void set_total(int value) { total = value; }
int get_total(void) { return total; }

static int level = 10;
int raise_level(int by) { return level += by; }

int next_ticket(void) {
  static int issued = 100;
  return issued++;
}

// clang lists file-scope statics in llvm.compiler.used, which stops folding. Nothing protects this one.
int *mode(void) {
  static int current = 3;
  return &current;
}

// Only a constant's initializer names these two.
static int left = 5, right = 6;
static int *const sides[] = {&left, &right, &left};
int *side(int which) { return sides[which]; }
#pragma omp end declare target
