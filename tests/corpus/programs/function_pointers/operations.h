typedef int (*operation_t)(int);

#pragma omp declare target
extern operation_t stored;
int *running_sum(void);
operation_t operation(int which);
#pragma omp end declare target

int call_stored(int argument);
int call_address(long address, int argument);
int which_operation(long address);
