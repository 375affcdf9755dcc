#include "trace.h"
#include "check.h"

#pragma omp declare target
// Volatile, or the optimizer would run the constructors itself and leave none.
static volatile int trace;
int record(int digit) { return trace = 10 * trace + digit; }

void report(const char *event, int digit) {
  if (omp_is_initial_device()) return;
  DEVICE_PRINTF("%s after %d\n", event, trace);
  record(digit);
}
#pragma omp end declare target

int record_elsewhere(int digit) { return ON_DEVICE(record(digit)); }
