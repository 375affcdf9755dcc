// Blocks from malloc outlive their kernel. On amdgcn the heap is the runtime's own variable, and two copies
// of it would hand out one block twice.
#include "check.h"
#include "list.h"

int main(void) {
  CHECK_EQ(ON_DEVICE(push(1) + push(2)), 2);
  CHECK_EQ(push_elsewhere(3), 1);
  CHECK_EQ(ON_DEVICE(drain_into_digits()), 321);
  return passed();
}
