// Every part takes the definition that the link chose, not the one in its kernel's own file.
#include "check.h"

#pragma omp declare target
__attribute__((weak)) int policy(void) { return 1; }
__attribute__((weak)) int limit = 10;
// No strong definition has these names, so the first file's wins. Files are linked in the order of their names.
__attribute__((weak)) int fallback(void) { return 100; }
__attribute__((weak)) int spent = 1000;
#pragma omp end declare target

int sum_in_overrides(void);

int main(void) {
  CHECK_EQ(ON_DEVICE(policy() + limit++ + fallback() + spent++), 2 + 20 + 100 + 1000);
  CHECK_EQ(sum_in_overrides(), 2 + 21 + 100 + 1001);
  return passed();
}
