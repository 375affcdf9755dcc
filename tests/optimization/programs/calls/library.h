#pragma omp declare target
unsigned small(unsigned x, unsigned y);
unsigned large(unsigned x, unsigned y);
unsigned kept_apart(unsigned x);
unsigned nickname(unsigned x);
unsigned looping(unsigned x, int rounds);
#pragma omp end declare target
