#include "library.h"
#include "check.h"

#pragma omp declare target
OUT_OF_LINE int next_ticket(int step) {
  static int ticket;
  return ticket += step;
}

static int odd_step(int n);

OUT_OF_LINE int collatz(int n) { return n == 1 ? 0 : n % 2 ? odd_step(n) : 3 * collatz(n / 2) % 1000 + 1; }
OUT_OF_LINE static int odd_step(int n) { return 2 * collatz(3 * n + 1) % 1000 + 1; }

OUT_OF_LINE static int inner_frame(int n) {
  volatile int slots[60];
  for (int i = 0; i < 60; i++) slots[i] = n + i;
  return slots[n];
}

OUT_OF_LINE int through_frames(int n) {
  volatile int slots[40];
  for (int i = 0; i < 40; i++) slots[i] = n * i;
  return inner_frame(n) + slots[n];
}

OUT_OF_LINE int with_registers(int n) {
  USE_MANY_REGISTERS();
  return next_ticket(n);
}

// It uses the runtime, so it stays with its kernels.
OUT_OF_LINE int which_thread(void) { return omp_get_thread_num() + next_ticket(0); }

PER_TEAM int handed_on;
#pragma omp allocate(handed_on) allocator(omp_pteam_mem_alloc)

// The value that the team's first thread passes.
OUT_OF_LINE int first_threads(int value) {
  if (omp_get_thread_num() == 0) handed_on = value;
#pragma omp barrier
  return handed_on;
}
#pragma omp end declare target
