// Kernels in two files reach a function and a variable, one by their own names and one by aliases.
//
// flags: -fopenmp-offload-mandatory
// defined once: count_call.calls balance
#include "check.h"
#include "names.h"

int main(void) {
  CHECK_EQ(ON_DEVICE(count_call(2) + add_to_balance(10)), 2 + 11);
  CHECK_EQ(use_aliases(), 5 + 111);
  CHECK_EQ(ON_DEVICE(count_call(1) + add_to_balance(0)), 6 + 111);
  return passed();
}
