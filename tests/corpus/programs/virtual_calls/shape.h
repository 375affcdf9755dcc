#pragma once
#include <stdlib.h>

inline void *operator new(unsigned long, long *place) { return place; }

#pragma omp declare target
struct Shape {
  virtual ~Shape();
  virtual int area() const { return 0; }
  static void operator delete(void *block) { free(block); }
};

extern int destroyed;
extern long storage[3][2];
#pragma omp end declare target

void build_square_and_triangle();
int area_at(int slot);
