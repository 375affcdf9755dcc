// Blocks for the aligned forms of new and delete.
#pragma once

#include "basics.h"

namespace std {
enum class align_val_t : u64;
}

// The block's own address lies before the aligned one.
INLINE void *new_aligned(u64 size, std::align_val_t alignment) {
  void *block = __builtin_add_overflow(size, sizeof(void *) + u64(alignment), &size) ? nullptr : malloc(size);
  if (!block) return nullptr;
  void **start = (void **)align_up(u64(block) + sizeof(void *), u64(alignment));
  start[-1] = block;
  return start;
}

INLINE void delete_aligned(void *start) { free(start ? ((void **)start)[-1] : nullptr); }
