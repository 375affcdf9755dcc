#include "check.h"

#pragma omp declare target
extern HIDDEN int bitcode_value, step_for_ready_made;
int count_call(void);
int only_for_ready_made(int x);

extern int ready_made_value;
int call_back(int x);
#pragma omp end declare target

int run_ready_made_kernel(int x);
int is_count_call(long address);
