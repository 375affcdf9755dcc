#include "tables.h"

#pragma omp declare target
const int squares[4] = {1, 4, 9, 16};

int prime(int which) {
  static const int primes[] = {2, 3, 5, 7};
  return primes[which];
}

int fetch(const int *entry) { return *entry; }
int letter(int is_second) { return "offlink"[is_second]; }
#pragma omp end declare target
