#include "check.h"
#include "shape.h"

int area_at(int slot) { return ON_DEVICE(reinterpret_cast<Shape *>(storage[slot])->area()); }
