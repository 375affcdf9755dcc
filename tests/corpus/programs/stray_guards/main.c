// When OpenMPOpt turns a kernel SPMD, thread 0 does the stores of the functions that it calls outside regions.
// Those functions must still work for a kernel that stays generic, and inside a region.
#include "check.h"

#pragma omp declare target
void step_a(void), step_b(void), step_c(void), mark(int *place), mark_from_afar(int *place);
extern void (*volatile hook)(void);
extern int counts[3];
#pragma omp end declare target

static void stays_generic(void) {
#pragma omp target
  {
    if (hook) hook();
    step_a();
  }
}

// It is generic only since it shares a function with the one above.
static void generic_by_company(void) {
#pragma omp target
  {
    step_a();
    step_b();
  }
}

static int has_a_region(void) {
  int sum = 0;
#pragma omp target map(tofrom : sum)
  {
    step_b();
#pragma omp parallel for reduction(+ : sum)
    for (int n = 0; n < 70; n++) sum += counts[1];
  }
  return sum;
}

static int marks_inside_and_outside(void) {
  int marks[71] = {0}, sum = 0;
#pragma omp target map(tofrom : marks)
  {
    step_c();
    mark(&marks[70]);
#pragma omp parallel for
    for (int n = 0; n < 70; n++) mark_from_afar(&marks[n]);
  }
  for (int n = 0; n < 71; n++) sum += marks[n];
  return sum;
}

int main(void) {
  stays_generic();
  generic_by_company();
  CHECK_EQ(has_a_region(), 140);
  CHECK_EQ(marks_inside_and_outside(), 71);
  CHECK_EQ(ON_DEVICE(counts[0] * 100 + counts[1] * 10 + counts[2]), 221);
  return passed();
}
