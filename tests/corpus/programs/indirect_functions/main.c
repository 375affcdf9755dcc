// The host hands a kernel its own address of a `declare target indirect` function. The caller names no callee:
// only the table that the host builds from the image leads there.
//
// flags: -fopenmp-version=51
// amdgcn at least: call_host_address vgpr_count 101
#include "check.h"
#include "callees.h"

static int call_host_address(callee_t callee, int argument) {
  long address = (long)callee;
  return ON_DEVICE(device_address(address)(argument));
}

int main(void) {
  CHECK_EQ(call_host_address(negate, 4), -4);
  CHECK_EQ(call_host_address(count_up, 4), 4);
  CHECK_EQ(count_up_if_same((long)count_up, 3), 7);
  CHECK_EQ(call_host_address(count_up, 1), 8);
  // This kernel calls through no pointer, so it can have a part of its own.
  CHECK_EQ(ON_DEVICE(negate(2)), -2);
  return passed();
}
