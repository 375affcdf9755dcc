#include "check.h"
#include "square.h"

#pragma omp declare target
long storage[3][2];
int destroyed;

// Except for NVIDIA, one of its names is an alias of another.
Shape::~Shape() { destroyed++; }

namespace {
struct Triangle : Shape {
  int base, height;
  Triangle(int base, int height) : base(base), height(height) {}
  int area() const override {
    USE_MANY_REGISTERS();
    return base * height / 2;
  }
};
} // namespace
#pragma omp end declare target

void build_square_and_triangle() {
#pragma omp target
  {
    new (storage[1]) Square(5);
    new (storage[2]) Triangle(4, 6);
  }
}
