#include "operations.h"
#include "check.h"

#pragma omp declare target
operation_t stored;

int *running_sum(void) {
  static int sum;
  return &sum;
}

static int accumulate(int x) {
  USE_MANY_REGISTERS();
  return *running_sum() += x;
}

PER_TEAM volatile int slots[128];
#pragma omp allocate(slots) allocator(omp_pteam_mem_alloc)

static int through_team_memory(int x) {
  slots[x] = 2 * x;
  return slots[x] + 1;
}

operation_t operation(int which) { return which ? through_team_memory : accumulate; }
#pragma omp end declare target

int which_operation(long address) {
  return ON_DEVICE((operation_t)address == accumulate ? 0 : (operation_t)address == through_team_memory ? 1 : -1);
}
