// What the kernels share: a helper, a table and a variable.
#include "parts.h"

#pragma omp declare target
int total;
static const int table[4] = {1, 10, 100, 1000};
int weight(int index) { return table[index % 4]; }
#pragma omp end declare target
