// compile: ready-made
#include "both.h"

#pragma omp declare target
int ready_made_value = 50;
int call_back(int x) { return only_for_ready_made(x * step_for_ready_made) + ready_made_value; }
#pragma omp end declare target

int run_ready_made_kernel(int x) { return ON_DEVICE(bitcode_value = x, call_back(x)); }
int is_count_call(long address) { return ON_DEVICE(address == (long)count_call); }
