#include "check.h"

#pragma omp declare target
int policy(void) { return 2; }
int limit = 20;
__attribute__((weak)) int fallback(void) { return 200; }
__attribute__((weak)) int spent = 2000;
#pragma omp end declare target

int sum_in_overrides(void) { return ON_DEVICE(policy() + limit + fallback() + spent); }
