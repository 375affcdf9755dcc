typedef int (*callee_t)(int);

#pragma omp begin declare target indirect
int negate(int x);
int count_up(int by);
#pragma omp end declare target

#pragma omp declare target
callee_t device_address(long host_address);
#pragma omp end declare target

int count_up_if_same(long host_address, int by);
