#include "check.h"
#include "extent.h"

int cube(int x) { return ON_DEVICE(x * x * x); }
