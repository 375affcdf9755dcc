// Under -g, parts share functions and a promoted static, and each describes only the files that it holds code of.
//
// flags: -g
// described by one part: bystander.c
// defined once: extent
#include "check.h"
#include "extent.h"

int main(void) {
  CHECK_EQ(ON_DEVICE(widen_to(-4)), 4);
  CHECK_EQ(ON_DEVICE(widen_to(9)), 13);
  CHECK_EQ(cube(3), 27);
  return passed();
}
