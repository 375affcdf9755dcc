// Memory for each team, whose size is given at the launch.
#include "team.h"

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
