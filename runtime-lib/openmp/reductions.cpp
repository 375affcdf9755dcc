// Reductions over threads and over teams. `values` lists the caller's variables, which only the callbacks understand.
#include "team.h"

// Fetches the values `distance` lanes up.
using Shuffle = void (*)(void *values, i16 lane, i16 distance, i16 method);
enum ShuffleMethod : i16 { ALL_COMBINE, LOWER_COMBINE_AND_UPPER_COPY };
// Moves the values of each warp's first lane to the first threads. The whole team must call it.
using Gather = void (*)(void *values, i32 warps);
using RecordAccess = void (*)(void *buffer, i32 record, void *values);

ENTRY i32 __kmpc_shuffle_int32(i32 value, i16 distance, i16 width) {
  return gpu::shuffle_down(Team::outermost().own_lanes(), value, distance, width);
}

ENTRY i64 __kmpc_shuffle_int64(i64 value, i16 distance, i16 width) {
  return gpu::shuffle_down(Team::outermost().own_lanes(), value, distance, width);
}

// Leaves the total of the first `lanes` lanes in lane 0. All members in the warp call it.
INLINE void fold_lanes(void *values, Shuffle shuffle, u32 lanes) {
  u32 lane = gpu::thread_id() % gpu::warp_size();
#pragma nounroll
  for (; lanes > 1; lanes -= lanes / 2) shuffle(values, lane, lanes / 2, LOWER_COMBINE_AND_UPPER_COPY);
}

INLINE_ENTRY i32 __kmpc_nvptx_parallel_reduce_nowait_v2(Location *, u64, void *values, Shuffle shuffle, Gather gather) {
  Team team = Team::current();
  if (team.is_solo()) return true;
  u32 thread = gpu::thread_id(), size = team.size(), warp = gpu::warp_size();
  u32 from_here = size - (thread & -warp);
  if (from_here >= warp) {
    for (u32 distance = warp / 2; distance > 0; distance /= 2) shuffle(values, 0, distance, ALL_COMBINE);
  } else {
    fold_lanes(values, shuffle, from_here);
  }
  if (size > warp) {
    u32 warps = (size + warp - 1) / warp;
    gather(values, warps);
    if (thread < warp) fold_lanes(values, shuffle, warps);
  }
  return thread == 0;
}

ENTRY void *__kmpc_reduction_get_fixed_buffer() { return state::launch->reduction_buffer; }

// Each team's total is in one thread: the initial one, or, as flang calls this inside the parallel region, its first.
// Totals are combined in the order of the teams, so rounding is the same in every run.
INLINE_ENTRY i32 __kmpc_nvptx_teams_reduce_nowait_v2(Location *, void *buffer, u32 records, u64, void *values, Shuffle,
                                                     Gather, RecordAccess store, RecordAccess add_to_record,
                                                     RecordAccess load, RecordAccess add_from_record) {
  if (state::is_spmd ? gpu::thread_id() != 0 : Team::outermost().own_number() != 0) return false;
  u32 team = gpu::block_id(), teams = gpu::block_count(), record = team % records;
  u32 *finished = &state::launch->teams_finished;
  if (team < records) {
    store(buffer, record, values);
  } else {
    // The record's earlier users are running or done, since GPUs start blocks in ascending order.
    while (gpu::atomic_load(finished) < team - record) gpu::pause();
    gpu::fence_device();
    add_to_record(buffer, record, values);
  }
  gpu::fence_device();
  if (gpu::fetch_add(finished, 1u) != teams - 1) return false;

  gpu::fence_device();
  gpu::atomic_store(finished, 0u);
  load(buffer, 0, values);
  for (u32 n = 1; n < min(teams, records); n++) add_from_record(buffer, n, values);
  return true;
}
