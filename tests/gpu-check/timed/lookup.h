#pragma omp declare target
unsigned look_up(unsigned key);
#pragma omp end declare target
