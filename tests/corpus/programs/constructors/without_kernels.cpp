// No kernel is here, and nothing refers to this file.
#include "trace.h"

#pragma omp declare target
Recorded second __attribute__((init_priority(250))) = 2;
Recorded first __attribute__((init_priority(200))) = 1;

__attribute__((destructor(300))) void next_to_go() { report("priority 300", 9); }
#pragma omp end declare target
