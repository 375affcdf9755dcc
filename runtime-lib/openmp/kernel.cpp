// The start and end of a kernel, and the workers of generic mode.
#include "start.h"
#include "workers.h"

constexpr i32 RUN_USER_CODE = -1;

// OpenMPOpt builds its own worker loops from the next three.
ENTRY void __kmpc_barrier_simple_generic(Location *, i32) { gpu::block_barrier(); }

VISIBLE_ENTRY bool __kmpc_kernel_parallel(RegionWrapper *wrapper) {
  expect_others_writes();
  *wrapper = state::job;
  Settings::of(main_thread()).apply();
  return gpu::thread_id() < state::team_size;
}

ENTRY void __kmpc_kernel_end_parallel() {}

ENTRY void __kmpc_get_shared_variables(void ***arguments) { *arguments = (void **)__kmpc_link_arguments; }

INLINE void work_until_dismissed() {
  for (;;) {
    gpu::block_barrier();
    RegionWrapper wrapper;
    bool is_member = __kmpc_kernel_parallel(&wrapper);
    if (!wrapper) return;
    if (is_member) wrapper(0, gpu::thread_id());
    gpu::block_barrier();
  }
}

ENTRY i32 __kmpc_target_init(const KernelEnvironment *kernel, LaunchEnvironment *launch) {
  bool is_spmd = __kmpc_link_all_spmd || kernel->mode & SPMD_MODE_BIT;
  u32 thread = gpu::thread_id();
  if (__kmpc_link_may_nest) state::depth[thread] = 0;
  if (!is_spmd && thread != main_thread()) {
    // OpenMPOpt's loop admits each thread that a block of the largest size would have as a worker. A lane of the main
    // thread's wave would then wait there, ahead of that thread.
    if (thread >= worker_count()) return gpu::MOST_THREADS;
    if (kernel->runtime_drives_workers) work_until_dismissed();
    return thread;
  }
  start_team(kernel->mode, launch);
  return RUN_USER_CODE;
}

ENTRY void __kmpc_target_deinit() {
  if (is_spmd()) return keep_barriers();
  if (gpu::thread_id() != main_thread()) {
    // Never reached. It shows OpenMPOpt that workers read the job, before it has written their loop.
    RegionWrapper wrapper;
    if (__kmpc_kernel_parallel(&wrapper) && !wrapper) gpu::fence_block();
    return;
  }
  state::job = nullptr;
  gpu::block_barrier();
}

ENTRY i8 __kmpc_is_spmd_exec_mode() { return is_spmd(); }
ENTRY i32 __kmpc_get_hardware_thread_id_in_block() { return gpu::thread_id(); }
ENTRY i32 __kmpc_get_hardware_num_threads_in_block() { return gpu::block_size(); }
ENTRY i32 __kmpc_get_hardware_num_blocks() { return gpu::block_count(); }
ENTRY i32 __kmpc_get_warp_size() { return gpu::warp_size(); }

ENTRY void *__kmpc_alloc_shared(u64 size) { return push(size); }
ENTRY void __kmpc_free_shared(void *block, u64) { pop(block); }

// The host has chosen the launch's shape already.
ENTRY void __kmpc_push_num_teams(Location *, i32, i32, i32) {}
ENTRY void __kmpc_push_proc_bind(Location *, i32, i32) {}
