#include "shape.h"

#pragma omp declare target
// With no key function, each file that builds one has the vtable.
struct Square : Shape {
  int side;
  explicit Square(int side) : side(side) {}
  int area() const override { return side * side; }
};
#pragma omp end declare target
