// Local statics: one thread initializes each, and the others wait. They are never destroyed.
// Provides: __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort __cxa_atexit atexit __dso_handle
// Provides: __libc_single_threaded
#include "../base/basics.h"
#include "../base/link.h"

// The compiler tests the first byte itself.
enum Guard : u32 { FRESH = 0, READY = 1, BUSY = 1 << 8 };

INLINE bool claim(u32 *guard) {
  for (u32 state = FRESH; !gpu::compare_exchange(guard, state, u32(BUSY)); state = FRESH) {
    if (state == READY) return false;
    gpu::pause();
  }
  return true;
}

FALLBACK [[gnu::noinline]] int __cxa_guard_acquire(u32 *guard) {
  keep_generic();
#ifdef __AMDGCN__
  // One lane acts for its wave. The others run in step with it, so they are held until it has initialized.
  bool is_first = gpu::has_turn(gpu::active_lanes()) && claim(guard);
#else
  bool is_first = claim(guard);
#endif
  gpu::fence_device();
  expect_others_writes();
  return is_first;
}

FALLBACK [[gnu::noinline]] void __cxa_guard_release(u32 *guard) {
  gpu::fence_device();
  gpu::atomic_store(guard, u32(READY));
}

FALLBACK void __cxa_guard_abort(u32 *guard) { gpu::atomic_store(guard, u32(FRESH)); }

FALLBACK int __cxa_atexit(void (*)(void *), void *, void *) { return 0; }
FALLBACK int atexit(void (*)()) { return 0; }

extern "C" {
[[gnu::weak]] char __dso_handle;
// Makes libstdc++ count references atomically.
[[gnu::weak]] char __libc_single_threaded;
}
