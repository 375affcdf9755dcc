// Functions that stay out of line may be compiled once, apart from their kernels. Those must still have room for them.
//
// amdgcn at least: by_registers vgpr_count 101
#include "check.h"
#include "library.h"

static int by_registers(int n) { return ON_DEVICE(with_registers(n)); }

static int in_parallel(int n) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(2) thread_limit(32)
  for (int i = 1; i <= n; i++) sum += through_frames(i) + collatz(1 << i % 3);
  return sum;
}

// Its blocks may be larger, which leaves the same callee fewer registers. The runtime passes `n` to the region as a
// pointer, and LLVM 19 misses the shared memory behind such a call.
static int in_large_team(int n) {
  int sum = 0;
#pragma omp target parallel thread_limit(512) num_threads(33) reduction(+ : sum)
  sum += first_threads(through_frames(n + omp_get_thread_num())) == through_frames(n) ? 0 : 1;
  return sum;
}

int main(void) {
  CHECK_EQ(ON_DEVICE(next_ticket(2)), 2);
  CHECK_EQ(by_registers(3), 5);
  CHECK_EQ(ON_DEVICE(which_thread()), 5);
  CHECK_EQ(ON_DEVICE(collatz(5)), collatz(5));
  int sum = 0;
  for (int i = 1; i <= 39; i++) sum += through_frames(i) + collatz(1 << i % 3);
  CHECK_EQ(in_parallel(39), sum);
  CHECK_EQ(in_large_team(2), 0);
  return passed();
}
