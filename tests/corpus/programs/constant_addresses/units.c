#include "units.h"
#include "check.h"

#pragma omp declare target
const struct unit *chosen;

static const struct unit metres = {1}, seconds = {1};
// The table's own address is never observed, but those in it are.
static const struct unit *const units[] = {&metres, &seconds, &metres};
const struct unit *unit(int which) { return units[which]; }

// clang lists file-scope statics in llvm.compiler.used. Nothing marks this one, or the literal below.
const int *first_prime_above(int bound) {
  static const int primes[] = {2, 3, 5, 7, 11};
  const int *prime = primes;
  while (*prime <= bound) prime++;
  return prime;
}

OUT_OF_LINE const char *alphabet(void) { return "abcdef"; }
#pragma omp end declare target

// This kernel only compares the address, and the last two only subtract it.
int chosen_unit(void) { return ON_DEVICE(chosen == &metres ? 0 : chosen == &seconds ? 1 : -1); }
long unit_address(int which) { return ON_DEVICE(unit(which)); }
int primes_before(long address) { return ON_DEVICE((const int *)address - first_prime_above(0)); }
int letters_before(long address) { return ON_DEVICE((const char *)address - alphabet()); }
