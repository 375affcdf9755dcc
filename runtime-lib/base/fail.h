// How the files of the OpenMP runtime fail.
#pragma once

#include "basics.h"

// Ends the kernel, and with it the program.
[[noreturn]] INLINE void fail(const char *message) {
  gpu::report_assertion(message, "device runtime", 0, "");
  __builtin_trap();
}
