// LLVM's additions to OpenMP. The `ompx_` routines use no state, so they work in `ompx_bare` kernels too.
#include "barrier.h"

ENTRY i32 ompx_thread_id(i32 axis) { return gpu::thread_id(axis); }
ENTRY i32 ompx_block_dim(i32 axis) { return gpu::block_size(axis); }
ENTRY i32 ompx_block_id(i32 axis) { return gpu::block_id(axis); }
ENTRY i32 ompx_grid_dim(i32 axis) { return gpu::block_count(axis); }

ENTRY void ompx_sync_block(i32) { aligned_barrier(); }
ENTRY void ompx_sync_block_acq_rel() { aligned_barrier(); }
ENTRY void ompx_sync_block_divergent(i32) { gpu::block_barrier(); }
ENTRY u64 ompx_ballot_sync(u64 lanes, i32 vote) { return gpu::ballot(lanes, vote); }

#define DEFINE_SHUFFLE(suffix, T, Bits)                                                                                \
  ENTRY T ompx_shfl_down_sync_##suffix(u64 lanes, T value, u32 distance, i32 width) {                                  \
    return __builtin_bit_cast(T, gpu::shuffle_down(lanes, __builtin_bit_cast(Bits, value), distance, width));          \
  }
DEFINE_SHUFFLE(i, i32, i32)
DEFINE_SHUFFLE(f, float, i32)
DEFINE_SHUFFLE(l, i64, i64)
DEFINE_SHUFFLE(d, double, i64)

// An undefined array in shared memory is the memory that the launch adds.
alignas(16) extern u8 __attribute__((address_space(3))) __kmpc_dynamic_shared_memory[];

ENTRY void *__kmpc_get_dynamic_shared() { return (u8 *)__kmpc_dynamic_shared_memory; }
ENTRY void *llvm_omp_get_dynamic_shared() { return __kmpc_get_dynamic_shared(); }
ENTRY void *llvm_omp_target_dynamic_shared_alloc() { return __kmpc_get_dynamic_shared(); }

#if __clang_major__ >= 23
// OpenMP 6.1's `dyn_groupprivate` memory, of which each team has its own.
INLINE GroupMemory group_memory() {
  const LaunchEnvironment *launch = state::launch;
  return !launch || u64(launch) == ~0ul || launch->group_bytes == 0 ? NOWHERE : launch->group_memory;
}

ENTRY u64 omp_get_dyn_gprivate_size(i32) { return group_memory() == NOWHERE ? 0 : state::launch->group_bytes; }
ENTRY void *omp_get_dyn_gprivate_nofb_ptr(u64 offset, i32) { return (u8 *)__kmpc_dynamic_shared_memory + offset; }

ENTRY void *omp_get_dyn_gprivate_ptr(u64 offset, i32 access) {
  if (group_memory() == NOWHERE) return nullptr;
  if (group_memory() == IN_SHARED_MEMORY) return omp_get_dyn_gprivate_nofb_ptr(offset, access);
  return state::launch->fallback_buffer + u64(state::launch->group_bytes) * gpu::block_id() + offset;
}

ENTRY u64 omp_get_dyn_gprivate_memspace(i32) {
  constexpr u64 NULL_SPACE = 0, GROUP_SPACE = 5, DEFAULT_SPACE = 99;
  return group_memory() == NOWHERE ? NULL_SPACE : group_memory() == IN_SHARED_MEMORY ? GROUP_SPACE : DEFAULT_SPACE;
}
#endif

// Turns the host's address of a `declare target indirect` function into the device's. The table is sorted.
ENTRY void *__llvm_omp_indirect_call_lookup(void *address) {
  const IndirectFunction *table = __omp_rtl_device_environment.indirect_functions;
  for (u64 low = 0, high = __omp_rtl_device_environment.indirect_function_count; low < high;) {
    u64 middle = (low + high) / 2;
    if (table[middle].on_host == address) return table[middle].on_device;
    if (table[middle].on_host < address) low = middle + 1;
    else high = middle;
  }
  return address;
}
