// Atomic access to objects of any size, under locks that are chosen by address. The host does not see those locks.
// Provides: __atomic_load __atomic_store __atomic_exchange __atomic_compare_exchange __atomic_is_lock_free
#include "../base/link.h"
#include "../base/support.h"

constexpr u32 LOCKS = 61;
static u32 locks[LOCKS];

using Bytes = volatile u8 *;

// Every call is sequentially consistent, whatever order it asks for.
template <class Action> INLINE void exclusively(Bytes object, Action action) {
  keep_generic();
  auto hold = [&] {
    u32 *lock = &locks[u32(u64(object) / 8) % LOCKS];
    for (u32 open = 0; !gpu::compare_exchange(lock, open, 1u); open = 0) gpu::pause();
    gpu::fence_device();
    action();
    gpu::fence_device();
    gpu::atomic_store(lock, 0u);
  };
#ifdef __AMDGCN__
  for (u64 lanes = gpu::active_lanes(); lanes; lanes = gpu::end_turn(lanes))
    if (gpu::has_turn(lanes)) hold();
#else
  hold();
#endif
}

// `old` and `fresh` may be null, or the same. Nothing is stored unless the object equals `expected`, if that is given.
OUT_OF_LINE bool exchange(u64 size, Bytes object, u8 *old, const u8 *fresh, const u8 *expected) {
  bool is_equal = true;
  exclusively(object, [&] {
    for (u64 n = 0; expected && n < size; n++) is_equal &= object[n] == expected[n];
    for (u64 n = 0; n < size; n++) {
      u8 byte = object[n];
      if (fresh && is_equal) object[n] = fresh[n];
      if (old) old[n] = byte;
    }
  });
  return is_equal;
}

// The names are those of builtins, which cannot be defined.
[[gnu::weak]] void load(u64, Bytes, u8 *, int) __asm__("__atomic_load");
[[gnu::weak]] void store(u64, Bytes, u8 *, int) __asm__("__atomic_store");
[[gnu::weak]] void swap(u64, Bytes, u8 *, u8 *, int) __asm__("__atomic_exchange");
[[gnu::weak]] bool swap_if(u64, Bytes, u8 *, u8 *, int, int) __asm__("__atomic_compare_exchange");
[[gnu::weak]] bool is_lock_free(u64, Bytes) __asm__("__atomic_is_lock_free");

void load(u64 size, Bytes object, u8 *old, int) { exchange(size, object, old, nullptr, nullptr); }
void store(u64 size, Bytes object, u8 *fresh, int) { exchange(size, object, nullptr, fresh, nullptr); }
void swap(u64 size, Bytes object, u8 *fresh, u8 *old, int) { exchange(size, object, old, fresh, nullptr); }
bool swap_if(u64 size, Bytes object, u8 *old, u8 *fresh, int, int) { return exchange(size, object, old, fresh, old); }
bool is_lock_free(u64 size, Bytes object) { return size <= 8 && __builtin_popcountl(size) == 1 && u64(object) % size == 0; }
