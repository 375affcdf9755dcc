// Locks and critical regions. Lanes that run in step, as on AMD, must not wait for one lock together:
// clang gives them turns at a critical region, and offlink elsewhere (src/device/codegen/turns).
#include "../base/abi.h"
#include "../base/fail.h"
#include "../base/link.h"

struct Lock {
  u32 is_held;
};

ENTRY void omp_init_lock(Lock *lock) { *lock = {}; }
ENTRY void omp_init_lock_with_hint(Lock *lock, i32) { *lock = {}; }
ENTRY void omp_destroy_lock(Lock *) {}

template <class T> INLINE bool try_to_take(T *word, T value) {
  keep_generic();
  T when_free = 0;
  if (!gpu::compare_exchange(word, when_free, value)) return false;
  gpu::fence_device();
  expect_others_writes();
  return true;
}

template <class T> INLINE void release(T *word) {
  gpu::fence_device();
  gpu::atomic_store(word, T(0));
}

ENTRY i32 omp_test_lock(Lock *lock) { return try_to_take(&lock->is_held, 1u); }

ENTRY void omp_set_lock(Lock *lock) {
  while (!omp_test_lock(lock)) gpu::pause();
}

ENTRY void omp_unset_lock(Lock *lock) { release(&lock->is_held); }

// The host's type has room for one word: the owner above the depth, or 0 when free.
struct NestLock {
  u64 word;
};
constexpr u32 DEPTH_BITS = 16;
constexpr u64 MOST_DEPTH = (1 << DEPTH_BITS) - 1;

// Identifies the calling thread, in 48 bits. Each launch numbers its threads from its own start, and multiplying by the
// golden ratio keeps the starts of launches far apart.
INLINE u64 own_mark() {
  u64 start = gpu::launch_id() * 0x9e3779b97f4a7c15 >> DEPTH_BITS;
  return (start + u64(gpu::block_id()) * gpu::MOST_THREADS + gpu::thread_id()) << DEPTH_BITS;
}

ENTRY void omp_init_nest_lock(NestLock *lock) { *lock = {}; }
ENTRY void omp_init_nest_lock_with_hint(NestLock *lock, i32) { *lock = {}; }
ENTRY void omp_destroy_nest_lock(NestLock *) {}

ENTRY i32 omp_test_nest_lock(NestLock *lock) {
  u64 word = gpu::atomic_load(&lock->word), depth = word & MOST_DEPTH;
  if (depth == 0) return try_to_take(&lock->word, own_mark() + 1);
  if (word - depth != own_mark()) return 0;
  if (depth == MOST_DEPTH) fail("a nest lock can be set at most 65535 times");
  gpu::atomic_store(&lock->word, word + 1);
  return depth + 1;
}

ENTRY void omp_set_nest_lock(NestLock *lock) {
  while (!omp_test_nest_lock(lock)) gpu::pause();
}

ENTRY void omp_unset_nest_lock(NestLock *lock) {
  keep_generic();
  u64 word = gpu::atomic_load(&lock->word);
  if ((word & MOST_DEPTH) == 1) release(&lock->word);
  else gpu::atomic_store(&lock->word, word - 1);
}

ENTRY void __kmpc_critical(Location *, i32, Lock *lock) { omp_set_lock(lock); }
ENTRY void __kmpc_critical_with_hint(Location *, i32, Lock *lock, i32) { omp_set_lock(lock); }
ENTRY void __kmpc_end_critical(Location *, i32, Lock *lock) { omp_unset_lock(lock); }

ENTRY u64 __kmpc_warp_active_thread_mask() { return gpu::active_lanes(); }
ENTRY void __kmpc_syncwarp(u64 lanes) { gpu::sync_lanes(lanes); }
