// What is marked `used` stays in the image once, whether no kernel reaches it or several do.
//
// defined once: build_stamp lone_stamp hits
#include "check.h"

#pragma omp declare target
__attribute__((used, retain)) static const char build_stamp[] = "built for the corpus";
__attribute__((used)) static int hits;
#pragma omp end declare target

int main(void) {
  CHECK_EQ(ON_DEVICE(hits += 2), 2);
  CHECK_EQ(ON_DEVICE(hits += 3), 5);
  return passed();
}
