// Three kernels, which docs/how-it-works.md follows through a link.
#include "parts.h"
#include <stdio.h>

static void add(int index) {
#pragma omp target
  total += weight(index);
}

static int peek(int index) {
  int result;
#pragma omp target map(from : result)
  result = weight(index);
  return result;
}

static int report(void) {
  int result;
#pragma omp target map(from : result)
  result = total;
  return result;
}

int main(void) {
  add(1);
  add(2);
  printf("weight %d, total %d\n", peek(3), report());
}
