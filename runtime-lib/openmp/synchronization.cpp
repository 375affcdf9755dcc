// Barriers, flushes, and regions that one thread of the team runs.
#include "barrier.h"
#include "stack.h"

INLINE_ENTRY void __kmpc_barrier(Location *, i32) { barrier(Team::current()); }
ENTRY void __kmpc_flush(Location *) {
  gpu::fence_system();
  expect_others_writes();
}

ENTRY i32 __kmpc_masked(Location *, i32, i32 filter) { return Team::current().own_number() == u32(filter); }
ENTRY i32 __kmpc_master(Location *where, i32 thread) { return __kmpc_masked(where, thread, 0); }
ENTRY i32 __kmpc_single(Location *where, i32 thread) { return __kmpc_masked(where, thread, 0); }
ENTRY void __kmpc_end_masked(Location *, i32) {}
ENTRY void __kmpc_end_master(Location *, i32) {}
ENTRY void __kmpc_end_single(Location *, i32) {}

// Cancellation is never enabled on a device.
ENTRY i32 __kmpc_cancel(Location *, i32, i32) { return 0; }
ENTRY i32 __kmpc_cancellationpoint(Location *, i32, i32) { return 0; }
ENTRY i32 __kmpc_cancel_barrier(Location *where, i32 thread) {
  __kmpc_barrier(where, thread);
  return 0;
}

namespace state {

static void **SHARED broadcast;

} // namespace state

// No thread can read another's stack, so the source first assigns its variables to zeroed copies on the heap.
// `variables` is a list of addresses, and the compiler does not say how large each variable is.
ENTRY void __kmpc_copyprivate(Location *, i32, u64 list_bytes, void **variables, void (*assign)(void **to, void **from),
                              i32 is_source) {
  Team team = Team::current();
  if (team.is_solo()) return;
  if (is_source) {
    u64 count = list_bytes / sizeof(void *), head = align_up(list_bytes, STACK_ALIGNMENT);
    u64 slot = align_up(__kmpc_link_largest_local, STACK_ALIGNMENT);
    u8 *block = (u8 *)allocate_or_fail(head + count * slot);
    __builtin_memset(block + head, 0, count * slot);
    void **copies = (void **)block;
    for (u64 n = 0; n < count; n++) copies[n] = gpu::is_private(variables[n]) ? block + head + n * slot : variables[n];
    assign(copies, variables);
    state::broadcast = copies;
  }
  barrier(team);
  void **copies = state::broadcast;
  if (!is_source) assign(variables, copies);
  barrier(team);
  if (is_source) free(copies);
}
