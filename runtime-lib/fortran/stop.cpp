// STOP, ERROR STOP, EXIT and ABORT. A kernel cannot end the program in good order, so each fails with a message.
// Provides: _FortranAStopStatement _FortranAStopStatementText _FortranAExit _FortranAAbort
#include "../c/format.h"

INLINE const char *statement(bool is_error) { return is_error ? "ERROR STOP" : "STOP"; }

FALLBACK void _FortranAStopStatement(int code, bool is_error, bool) {
  stop_with(code == 0 ? "Fortran %s" : "Fortran %s: code %d", statement(is_error), code);
}

FALLBACK void _FortranAStopStatementText(const char *text, u64 length, bool is_error, bool) {
  stop_with("Fortran %s: %.*s", statement(is_error), int(length), text);
}

FALLBACK void _FortranAExit(int status) { stop_with("EXIT(%d) was called in device code", status); }
FALLBACK void _FortranAAbort() { __offlink_stop("ABORT was called in device code"); }
