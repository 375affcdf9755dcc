#include "lookup.h"
#include "check.h"

#pragma omp declare target
static OUT_OF_LINE unsigned scramble(unsigned x) {
  static const unsigned multipliers[] = {2654435761u, 2246822519u, 3266489917u, 668265263u};
  return (x ^ x >> 15) * multipliers[x % 4];
}

unsigned look_up(unsigned key) {
  for (int round = 0; round < 16; round++) key = scramble(key + round);
  return key;
}
#pragma omp end declare target
