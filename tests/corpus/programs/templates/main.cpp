// Two files hold the same comdats: a kernel, functions, and the variables inside them. Each exists once.
//
// defined once: _ZZ11next_serialvE6serial _ZZ4keepIiET_S0_E4kept
#include "check.h"
#include "generic.h"

int main() {
  CHECK_EQ(ON_DEVICE(next_serial() + keep(40) + Tally<int>::add(5)), 1 + 0 + 5);
  CHECK_EQ(continue_elsewhere(), 2 + 40 + 11);
  CHECK_EQ(serial_times(10), 30);
  CHECK_EQ(serial_times_elsewhere(10), 40);
  CHECK_EQ(ON_DEVICE(keep(0) + keep(0L) + Tally<int>::add(0)), 50 + 0 + 11);
  return passed();
}
