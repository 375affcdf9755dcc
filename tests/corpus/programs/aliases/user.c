#include "check.h"
#include "names.h"

int use_aliases(void) { return ON_DEVICE(count_call_alias(3) + (balance_alias += 100)); }
