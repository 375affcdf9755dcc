#include "check.h"

#pragma omp declare target
void (*volatile hook)(void);
int counts[3];

OUT_OF_LINE void step_a(void) { counts[0]++; }
OUT_OF_LINE void step_b(void) { counts[1]++; }
OUT_OF_LINE void step_c(void) { counts[2]++; }
OUT_OF_LINE void mark(int *place) { ++*place; }
OUT_OF_LINE static void mark_from_near(int *place) { mark(place); }
OUT_OF_LINE void mark_from_afar(int *place) { mark_from_near(place); }
#pragma omp end declare target
