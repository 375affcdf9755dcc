#pragma omp declare target
int push(int digit);
int drain_into_digits(void);
#pragma omp end declare target

int push_elsewhere(int digit);
