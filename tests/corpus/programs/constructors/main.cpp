// Device constructors and destructors run once each, by priority whatever their file, and in a file from the top.
//
// prints: passed
// prints: object destroyed after 1234567
// prints: priority 300 after 12345678
// prints: priority 200 after 123456789
#include "check.h"
#include "trace.h"

#pragma omp declare target
Recorded third __attribute__((init_priority(300))) = 3;
Recorded fourth = 4;

struct Destroyed : Recorded {
  using Recorded::Recorded;
  ~Destroyed() { report("object destroyed", 8); }
} fifth = 5;

__attribute__((destructor(200))) void last_to_go() { report("priority 200", 0); }
#pragma omp end declare target

int main() {
  CHECK_EQ(ON_DEVICE(record(6)), 123456);
  CHECK_EQ(record_elsewhere(7), 1234567);
  CHECK_EQ(ON_DEVICE(third.trace_so_far + fifth.trace_so_far), 123 + 12345);
  CHECK_EQ(start_again(), 2);
  int status = passed();
  fflush(stdout);
  return status;
}
