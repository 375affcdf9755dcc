#include "generic.h"

int continue_elsewhere() { return ON_DEVICE(next_serial() + keep(50) + Tally<int>::add(6)); }
int serial_times_elsewhere(int factor) { return serial_times(factor); }
