// calloc, on top of whichever heap the program has. The OpenMP runtime holds this file too.
// Provides: calloc
#include "../base/basics.h"

FALLBACK void *calloc(u64 count, u64 size) {
  void *block = __builtin_mul_overflow(count, size, &size) ? nullptr : malloc(size);
  return block ? __builtin_memset(block, 0, size) : nullptr;
}
