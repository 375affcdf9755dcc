#include "check.h"
#include "operations.h"

int call_stored(int argument) { return ON_DEVICE(stored(argument)); }
int call_address(long address, int argument) { return ON_DEVICE(((operation_t)address)(argument)); }
