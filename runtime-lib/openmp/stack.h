// Memory that the whole team can reach, freed last in, first out by each thread.
#pragma once

#include "../base/fail.h"
#include "team.h"

constexpr u32 STACK_BYTES = 512, STACK_ALIGNMENT = 16;

namespace state {

// For the initial thread, whose variables are the ones that parallel regions share. The others use the heap.
alignas(STACK_ALIGNMENT) static SHARED u8 stack[STACK_BYTES];
static SHARED u32 stack_used;

} // namespace state

INLINE void *push(u64 size) {
  if (is_initial_thread()) {
    // An `ompx_bare` kernel has no set-up, so any value must be safe.
    u64 start = align_up(state::stack_used, STACK_ALIGNMENT);
    if (start < STACK_BYTES && size <= STACK_BYTES - start) {
      state::stack_used = start + size;
      return (u8 *)state::stack + start;
    }
  }
  return allocate_or_fail(size);
}

INLINE void pop(void *block) {
  u64 offset = u64(block) - u64((u8 *)state::stack);
  if (offset < STACK_BYTES) state::stack_used = offset;
  else free(block);
}
