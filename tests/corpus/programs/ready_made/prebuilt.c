// compile: ready-made
#include "both.h"

#pragma omp declare target
int ready_made_value = 50;
int call_back(int x) { return only_for_ready_made(x) + ready_made_value; }
#pragma omp end declare target

int run_ready_made_kernel(int x) { return ON_DEVICE(bitcode_value = x, call_back(x)); }
