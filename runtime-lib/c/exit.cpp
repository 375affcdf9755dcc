// Ending the program. A kernel cannot give it a status, so it fails with a message that has the status.
// Provides: exit _exit _Exit quick_exit
#include "format.h"

#define DEFINE_EXIT(name)                                                                                              \
  FALLBACK void name(int status) { stop_with(#name "(%d) was called in device code", status); }
DEFINE_EXIT(exit)
DEFINE_EXIT(_exit)
DEFINE_EXIT(_Exit)
DEFINE_EXIT(quick_exit)
