// Kernels in two files build objects, and a kernel in a third, which sees only the base class, calls them.
//
// flags: -fno-rtti -fno-exceptions
// defined once: _ZTV6Square
// amdgcn at least: area_at vgpr_count 101
#include "check.h"
#include "square.h"

static long vtable_at(int slot) { return ON_DEVICE(storage[slot][0]); }

int main() {
  CHECK_EQ(ON_DEVICE(new (storage[0]) Square(3), 1), 1);
  build_square_and_triangle();
  CHECK_EQ(area_at(0), 9);
  CHECK_EQ(area_at(1), 25);
  CHECK_EQ(area_at(2), 12);
  CHECK_EQ(vtable_at(0), vtable_at(1));
  CHECK_EQ(ON_DEVICE(reinterpret_cast<Shape *>(storage[2])->~Shape(), ({ Shape local; }), destroyed), 2);
  return passed();
}
