// OpenMP's allocators. Every memory space is the device heap.
#include "../base/fail.h"
#include "settings.h"
#include "stack.h"

enum TraitKey : i32 { ALIGNMENT = 2, POOL_SIZE = 4, FALLBACK_KIND = 5, FALLBACK_ALLOCATOR = 6 };
enum Fallback : u64 { USE_DEFAULT_MEMORY = 11, RETURN_NULL, ABORT, USE_OTHER_ALLOCATOR };
constexpr u64 DEFAULT_TRAIT = ~0ul, LAST_PREDEFINED_ALLOCATOR = 1024;

struct Trait {
  TraitKey key;
  u64 value;
};

// A handle above the predefined ones is the address of one.
struct Allocator {
  u64 alignment = 1, pool_bytes = ~0ul, used_bytes = 0, fallback = USE_DEFAULT_MEMORY, other = DEFAULT_ALLOCATOR;
};

// Lies before each allocation.
struct alignas(STACK_ALIGNMENT) Allocation {
  void *block;
  u64 size;
  u64 handle;
};

INLINE Allocator *custom_allocator(u64 handle) {
  return handle > LAST_PREDEFINED_ALLOCATOR ? (Allocator *)handle : nullptr;
}

ENTRY u64 omp_init_allocator(u64, i32 count, const Trait *traits) {
  Allocator *allocator = (Allocator *)malloc(sizeof(Allocator));
  if (!allocator) return 0;
  *allocator = {};
  for (const Trait *trait = traits; trait < traits + count; trait++) {
    if (trait->value == DEFAULT_TRAIT) continue;
    if (trait->key == ALIGNMENT) allocator->alignment = trait->value;
    if (trait->key == POOL_SIZE) allocator->pool_bytes = trait->value;
    if (trait->key == FALLBACK_KIND) allocator->fallback = trait->value;
    if (trait->key == FALLBACK_ALLOCATOR) allocator->other = trait->value;
  }
  return u64(allocator);
}

ENTRY void omp_destroy_allocator(u64 handle) { free(custom_allocator(handle)); }
ENTRY void omp_set_default_allocator(u64 handle) { keep_generic(), settings::set_allocator(handle); }
ENTRY u64 omp_get_default_allocator() { return settings::allocator(); }

INLINE void *allocate_aligned(u64 alignment, u64 size, u64 handle) {
  alignment = max(alignment, alignof(Allocation));
  u64 padded;
  if (__builtin_add_overflow(size, sizeof(Allocation) + alignment - alignof(Allocation), &padded)) return nullptr;
  void *block = malloc(padded);
  if (!block) return nullptr;
  Allocation *start = (Allocation *)align_up(u64(block) + sizeof(Allocation), alignment);
  start[-1] = {block, size, handle};
  return start;
}

ENTRY void *omp_aligned_alloc(u64 alignment, u64 size, u64 handle) {
  if (size == 0) return nullptr;
  if (handle == 0) handle = settings::allocator();
  while (Allocator *allocator = custom_allocator(handle)) {
    alignment = max(alignment, allocator->alignment);
    if (gpu::fetch_add(&allocator->used_bytes, size) + size <= allocator->pool_bytes)
      if (void *memory = allocate_aligned(alignment, size, handle)) return memory;
    gpu::fetch_add(&allocator->used_bytes, -size);
    if (allocator->fallback == RETURN_NULL) return nullptr;
    if (allocator->fallback == ABORT) fail("an allocator with abort_fb has no memory left");
    handle = allocator->fallback == USE_OTHER_ALLOCATOR ? allocator->other : DEFAULT_ALLOCATOR;
  }
  return allocate_aligned(alignment, size, handle);
}

ENTRY void omp_free(void *memory, u64) {
  if (!memory) return;
  Allocation allocation = ((Allocation *)memory)[-1];
  if (Allocator *allocator = custom_allocator(allocation.handle)) gpu::fetch_add(&allocator->used_bytes, -allocation.size);
  free(allocation.block);
}

ENTRY void *omp_aligned_calloc(u64 alignment, u64 count, u64 size, u64 handle) {
  void *memory = __builtin_mul_overflow(count, size, &size) ? nullptr : omp_aligned_alloc(alignment, size, handle);
  return memory ? __builtin_memset(memory, 0, size) : nullptr;
}

ENTRY void *omp_alloc(u64 size, u64 handle) { return omp_aligned_alloc(1, size, handle); }
ENTRY void *omp_calloc(u64 count, u64 size, u64 handle) { return omp_aligned_calloc(1, count, size, handle); }

ENTRY void *omp_realloc(void *old, u64 size, u64 handle, u64 old_handle) {
  if (!old) return omp_alloc(size, handle);
  Allocation allocation = ((Allocation *)old)[-1];
  void *memory = omp_alloc(size, handle ? handle : allocation.handle);
  if (memory) __builtin_memcpy(memory, old, min(size, allocation.size));
  if (memory || size == 0) omp_free(old, old_handle);
  return memory;
}

// For the `allocate` and `uses_allocators` clauses.
ENTRY void *__kmpc_alloc(i32, u64 size, void *handle) { return omp_alloc(size, u64(handle)); }
ENTRY void *__kmpc_aligned_alloc(i32, u64 alignment, u64 size, void *handle) {
  return omp_aligned_alloc(alignment, size, u64(handle));
}
ENTRY void __kmpc_free(i32, void *memory, void *handle) { omp_free(memory, u64(handle)); }
ENTRY void *__kmpc_init_allocator(i32, void *space, i32 count, const Trait *traits) {
  return (void *)omp_init_allocator(u64(space), count, traits);
}
ENTRY void __kmpc_destroy_allocator(i32, void *handle) { omp_destroy_allocator(u64(handle)); }
