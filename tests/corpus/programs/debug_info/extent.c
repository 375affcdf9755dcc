#include "extent.h"
#include "check.h"

#pragma omp declare target
static int extent[2];

static OUT_OF_LINE int width(void) { return extent[1] - extent[0]; }

int widen_to(int point) {
  extent[point > 0] = point;
  return width();
}
#pragma omp end declare target
