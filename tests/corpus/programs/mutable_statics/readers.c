#include "check.h"
#include "state.h"

int read_total(void) { return ON_DEVICE(get_total() + *mode()); }

int advance(int which) { return ON_DEVICE(next_ticket() + raise_level(3) + *side(which)); }
