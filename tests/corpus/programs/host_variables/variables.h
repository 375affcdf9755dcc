#include <omp.h>

#pragma omp declare target
extern int scale, results[2], untouched;
extern int coefficients[2];
#pragma omp allocate(coefficients) allocator(omp_const_mem_alloc)
int devices_seen(void);
#pragma omp end declare target

extern int linked[4];
#pragma omp declare target link(linked)

int scale_first_result(void);
int double_last_linked(void);
