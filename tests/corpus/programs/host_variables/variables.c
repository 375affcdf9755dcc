#include "variables.h"
#include "check.h"

int scale = 2, results[2], untouched = 99;
int coefficients[2] = {1, 2};
#pragma omp allocate(coefficients) allocator(omp_const_mem_alloc)
int linked[4];

// On a GPU this reads the runtime's device environment, which the host fills in.
int devices_seen(void) { return omp_get_num_devices(); }

int scale_first_result(void) { return ON_DEVICE(results[1] = results[0] * scale + coefficients[1]); }
int double_last_linked(void) { return ON_DEVICE(linked[3] *= 2, devices_seen()); }
