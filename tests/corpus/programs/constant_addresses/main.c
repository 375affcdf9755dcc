// Constants whose addresses are their identity. A copy in each part has the right contents at the wrong address.
//
// defined once: metres seconds first_prime_above.primes
#include "check.h"
#include "units.h"

int main(void) {
  long first = ON_DEVICE(chosen = unit(0));
  CHECK_EQ(chosen_unit(), 0);
  CHECK_EQ(unit_address(0), first);
  // Equal contents, yet another object.
  CHECK_EQ(unit_address(1) == first, 0);

  long past_three = ON_DEVICE(first_prime_above(3));
  CHECK_EQ(primes_before(past_three), 2);
  CHECK_EQ(letters_before(ON_DEVICE(alphabet() + 4)), 4);
  return passed();
}
