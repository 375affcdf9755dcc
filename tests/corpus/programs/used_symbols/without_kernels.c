// No kernel is here, and nothing refers to this file.
#pragma omp declare target
__attribute__((used, retain)) static int lone_stamp = 77;
#pragma omp end declare target
