// One kernel takes a function's address; others compare it and call through it. The callers name no callee,
// yet must reserve its registers and shared memory.
//
// defined once: through_team_memory
// amdgcn at least: call_stored vgpr_count 101
// amdgcn at least: call_stored group_segment_fixed_size 512
// amdgcn at least: call_address vgpr_count 101
#include "check.h"
#include "operations.h"

static long address_of(int which) { return ON_DEVICE(stored = operation(which)); }

int main(void) {
  long first = address_of(0);
  CHECK_EQ(call_stored(5), 5);
  long second = address_of(1);
  CHECK_EQ(call_stored(5), 2 * 5 + 1);
  // These addresses have been to the host and back, where no analysis of the device code can follow them.
  CHECK_EQ(call_address(first, 7), 5 + 7);
  CHECK_EQ(which_operation(first), 0);
  CHECK_EQ(which_operation(second), 1);
  // This kernel has no use for the pointers, so it can have a part of its own.
  CHECK_EQ(ON_DEVICE(*running_sum()), 5 + 7);
  return passed();
}
