// Bitcode and a ready-made cubin or object call each other and share variables and addresses.
// LTO sees no use of the names that end in `for_ready_made`, and no store to `bitcode_value`.
#include "both.h"

#pragma omp declare target
HIDDEN int bitcode_value = 1;
HIDDEN int step_for_ready_made = 100;

static int calls;
OUT_OF_LINE int count_call(void) { return ++calls; }
int only_for_ready_made(int x) { return x + count_call(); }
#pragma omp end declare target

int main(void) {
  CHECK_EQ(ON_DEVICE(count_call() + ready_made_value++), 1 + 50);
  CHECK_EQ(run_ready_made_kernel(7), 700 + 2 + 51);
  CHECK_EQ(ON_DEVICE(bitcode_value), 7);
  CHECK_EQ(ON_DEVICE(call_back(3)), 300 + 3 + 51);
  CHECK_EQ(is_count_call(ON_DEVICE(count_call)), 1);
  return passed();
}
