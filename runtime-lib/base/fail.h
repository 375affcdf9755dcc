// Ending a kernel with a message. For the OpenMP runtime, and the support pieces that are compiled into it too.
#pragma once

#include "host_printing.h"

// Ends the kernel, and with it the program.
[[noreturn]] INLINE void fail(const char *message) {
  gpu::report_assertion(message, "device runtime", 0, "");
  __builtin_trap();
}

INLINE void *or_fail(void *block) {
  if (!block) fail(HEAP_IS_FULL);
  return block;
}

INLINE void *allocate_or_fail(u64 size) { return or_fail(malloc(max(size, 1ul))); }
