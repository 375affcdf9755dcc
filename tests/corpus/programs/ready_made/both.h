#include "check.h"

#pragma omp declare target
extern HIDDEN int bitcode_value;
int only_for_ready_made(int x);

extern int ready_made_value;
int call_back(int x);
#pragma omp end declare target

int run_ready_made_kernel(int x);
