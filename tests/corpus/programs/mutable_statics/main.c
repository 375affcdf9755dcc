// Kernels in several files share variables that no symbol exports. A part with its own copy, or one that folds
// the initializer because it sees no store, reads stale values.
//
// defined once: total next_ticket.issued mode.current left right
#include "check.h"
#include "state.h"

// state.c has another static of this name.
#pragma omp declare target
static int level = 1000;
static OUT_OF_LINE int raise_own_level(int by) { return level += by; }
#pragma omp end declare target

int main(void) {
  long first = ON_DEVICE(set_total(42), *mode() = 4, *side(1) = 60,
                         raise_own_level(1) + raise_level(2) + next_ticket());
  CHECK_EQ(first, 1001 + 12 + 100);
  CHECK_EQ(read_total(), 42 + 4);
  CHECK_EQ(advance(1), 101 + 15 + 60);
  CHECK_EQ(ON_DEVICE(raise_own_level(1) + raise_level(0) + next_ticket() + *side(0)), 1002 + 15 + 102 + 5);
  return passed();
}
