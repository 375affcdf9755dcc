// The omp_* routines that ask about threads, teams and devices, or change a setting.
#include "settings.h"
#include "team.h"

INLINE_ENTRY i32 omp_get_thread_num() { return Team::current().own_number(); }
INLINE_ENTRY i32 omp_get_num_threads() { return Team::current().size(); }
INLINE_ENTRY i32 omp_get_thread_limit() { return thread_limit(); }
INLINE_ENTRY i32 omp_get_level() { return is_in_region() + nesting_depth(); }
INLINE_ENTRY i32 omp_get_active_level() { return Team::outermost().size() > 1; }
INLINE_ENTRY i32 omp_in_parallel() { return omp_get_active_level(); }
// Code only hands this back to the runtime, which has no use for it.
INLINE_ENTRY i32 __kmpc_global_thread_num(Location *) { return 0; }
INLINE_ENTRY i16 __kmpc_parallel_level(Location *, i32) { return omp_get_level(); }

INLINE_ENTRY i32 omp_get_ancestor_thread_num(i32 level) {
  return level < 0 || level > omp_get_level() ? -1 : level == 1 ? Team::outermost().own_number() : 0;
}

INLINE_ENTRY i32 omp_get_team_size(i32 level) {
  return level < 0 || level > omp_get_level() ? -1 : level == 1 ? Team::outermost().size() : 1;
}

ENTRY i32 omp_get_team_num() { return gpu::block_id(); }
ENTRY i32 omp_get_num_teams() { return gpu::block_count(); }
ENTRY i32 omp_get_max_teams() { return gpu::block_count(); }
ENTRY i32 omp_get_teams_thread_limit() { return thread_limit(); }
ENTRY i32 omp_get_num_procs() { return gpu::block_size(); }

ENTRY void omp_set_num_threads(i32 count) { settings::set_thread_count(min(u32(max(count, 1)), gpu::MOST_THREADS)); }
INLINE_ENTRY i32 omp_get_max_threads() { return min(u32(settings::thread_count()), thread_limit()); }

ENTRY void omp_set_max_active_levels(i32 levels) {
  if (levels >= 0) settings::set_active_levels(min(levels, 1));
}
ENTRY i32 omp_get_max_active_levels() { return settings::active_levels(); }
ENTRY i32 omp_get_supported_active_levels() { return 1; }

ENTRY void omp_set_schedule(u32 kind, i32 chunk) {
  settings::set_schedule_kind(kind);
  settings::set_schedule_chunk(max(chunk, (kind & ~KIND_MONOTONIC) == KIND_STATIC ? 0 : 1));
}
ENTRY void omp_get_schedule(u32 *kind, i32 *chunk) { *kind = settings::schedule_kind(), *chunk = settings::schedule_chunk(); }

INLINE_ENTRY i32 omp_in_final() { return settings::task_kind() == FINAL_TASK; }
ENTRY i32 omp_in_explicit_task() { return settings::task_kind() != IMPLICIT_TASK; }
ENTRY i32 omp_get_max_task_priority() { return 0; }

// OpenMP lets an implementation have none of these.
ENTRY void omp_set_dynamic(i32) {}
ENTRY i32 omp_get_dynamic() { return false; }
ENTRY void omp_set_nested(i32) {}
ENTRY i32 omp_get_nested() { return false; }
ENTRY i32 omp_get_cancellation() { return false; }
ENTRY i32 omp_get_proc_bind() { return false; }
ENTRY i32 omp_get_num_places() { return 0; }
ENTRY i32 omp_get_place_num() { return -1; }
ENTRY i32 omp_get_place_num_procs(i32) { return 0; }
ENTRY void omp_get_place_proc_ids(i32, i32 *) {}
ENTRY i32 omp_get_partition_num_places() { return 0; }
ENTRY void omp_get_partition_place_nums(i32 *) {}

ENTRY i32 omp_is_initial_device() { return false; }
ENTRY i32 omp_get_num_devices() { return __omp_rtl_device_environment.device_count; }
ENTRY i32 omp_get_initial_device() { return omp_get_num_devices(); }
ENTRY i32 omp_get_device_num() { return __omp_rtl_device_environment.device_number; }
ENTRY void omp_set_default_device(i32 device) { keep_generic(), settings::set_device(device); }
ENTRY i32 omp_get_default_device() { return settings::device(); }

ENTRY double omp_get_wtick() { return 1.0 / __omp_rtl_device_environment.ticks_per_second; }
ENTRY double omp_get_wtime() { return __builtin_readsteadycounter() * omp_get_wtick(); }
