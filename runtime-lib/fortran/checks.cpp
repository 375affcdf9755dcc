// The checks that flang writes into ordinary code, such as that of assigning a scalar to an array that is not allocated.
// Provides: _FortranAReportFatalUserError
#include "../base/support.h"

FALLBACK void _FortranAReportFatalUserError(const char *message, const char *file, int line) { __offlink_fail(message, file, line); }
