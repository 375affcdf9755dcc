// Two kernels import from a file whose file-scope assembly defines a symbol. Twice is a clash, and never is a loss.
//
// flags: -fopenmp-offload-mandatory
// may be one part: the planner cannot see what assembly uses
// defined once: defined_in_assembly
#include "check.h"

#pragma omp declare target
int add_to_tally(int amount);
#pragma omp end declare target

int main(void) {
  CHECK_EQ(ON_DEVICE(add_to_tally(2)), 2);
  CHECK_EQ(ON_DEVICE(add_to_tally(3)), 5);
  return passed();
}
