// Locks and critical regions. Lanes that run in step, as on AMD, must not wait for one lock together:
// clang gives them turns at a critical region.
#include "abi.h"
#include "link.h"

struct Lock {
  // 0 when free.
  u32 owner;
  u32 depth;
};

INLINE u32 thread_in_grid() {
  keep_generic();
  return gpu::block_id() * gpu::MOST_THREADS + gpu::thread_id() + 1;
}

ENTRY void omp_init_lock(Lock *lock) { *lock = {}; }
ENTRY void omp_init_lock_with_hint(Lock *lock, i32) { *lock = {}; }
ENTRY void omp_destroy_lock(Lock *) {}

ENTRY i32 omp_test_lock(Lock *lock) {
  u32 unowned = 0;
  if (!gpu::compare_exchange(&lock->owner, unowned, thread_in_grid())) return false;
  gpu::fence_device();
  return true;
}

ENTRY void omp_set_lock(Lock *lock) {
  while (!omp_test_lock(lock)) gpu::pause();
}

ENTRY void omp_unset_lock(Lock *lock) {
  gpu::fence_device();
  gpu::atomic_store(&lock->owner, 0u);
}

ENTRY void omp_init_nest_lock(Lock *lock) { *lock = {}; }
ENTRY void omp_init_nest_lock_with_hint(Lock *lock, i32) { *lock = {}; }
ENTRY void omp_destroy_nest_lock(Lock *) {}

ENTRY i32 omp_test_nest_lock(Lock *lock) {
  return gpu::atomic_load(&lock->owner) == thread_in_grid() || omp_test_lock(lock) ? ++lock->depth : 0;
}

ENTRY void omp_set_nest_lock(Lock *lock) {
  while (!omp_test_nest_lock(lock)) gpu::pause();
}

ENTRY void omp_unset_nest_lock(Lock *lock) {
  if (--lock->depth == 0) omp_unset_lock(lock);
}

ENTRY void __kmpc_critical(Location *, i32, Lock *lock) { omp_set_lock(lock); }
ENTRY void __kmpc_critical_with_hint(Location *, i32, Lock *lock, i32) { omp_set_lock(lock); }
ENTRY void __kmpc_end_critical(Location *, i32, Lock *lock) { omp_unset_lock(lock); }

ENTRY u64 __kmpc_warp_active_thread_mask() { return gpu::active_lanes(); }
ENTRY void __kmpc_syncwarp(u64 lanes) { gpu::sync_lanes(lanes); }
