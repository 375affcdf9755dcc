// Reductions over threads and over teams. `values` lists the caller's variables, which only the callbacks understand.
#include "barrier.h"

// Fetches the values `distance` lanes up.
using Shuffle = void (*)(void *values, i16 lane, i16 distance, i16 method);
enum ShuffleMethod : i16 { ALL_COMBINE, LOWER_COMBINE_AND_UPPER_COPY };
// Moves the values of each warp's first lane to the first threads. The whole team must call it.
using Gather = void (*)(void *values, i32 warps);
using RecordAccess = void (*)(void *buffer, i32 record, void *values);

// The width is always that of a warp.
ENTRY i32 __kmpc_shuffle_int32(i32 value, i16 distance, i16) {
  return gpu::from_higher_lane(Team::outermost().own_lanes(), value, distance);
}

ENTRY i64 __kmpc_shuffle_int64(i64 value, i16 distance, i16) {
  u64 lanes = Team::outermost().own_lanes();
  u32 low = gpu::from_higher_lane(lanes, value, distance), high = gpu::from_higher_lane(lanes, value >> 32, distance);
  return u64(high) << 32 | low;
}

// Leaves the total of the first `lanes` lanes in lane 0. All members in the warp call it.
INLINE void fold_lanes(void *values, Shuffle shuffle, u32 lanes) {
  u32 lane = gpu::thread_id() % gpu::warp_size();
#pragma nounroll
  for (; lanes > 1; lanes -= lanes / 2) {
    __builtin_assume(lanes <= 64);
    shuffle(values, lane, lanes / 2, LOWER_COMBINE_AND_UPPER_COPY);
  }
}

// Combines the totals of the warps that hold the first `count` members. The whole team calls it.
INLINE void fold_warps(void *values, Shuffle shuffle, Gather gather, u32 count) {
  // This sum cannot overflow, and takes fewer instructions than divide_up.
  u32 warp = gpu::warp_size(), warps = (count + warp - 1) / warp;
  if (count <= warp) return;
  gather(values, warps);
  if (gpu::thread_id() < warp) fold_lanes(values, shuffle, warps);
}

INLINE_ENTRY i32 __kmpc_nvptx_parallel_reduce_nowait_v2(Location *, u64, void *values, Shuffle shuffle, Gather gather) {
  Team team = Team::current();
  if (team.is_solo()) return true;
  u32 thread = gpu::thread_id(), size = team.size(), warp = gpu::warp_size();
  if (__builtin_expect(thread < (size & -warp), true)) {
    for (u32 distance = warp / 2; distance > 0; distance /= 2) shuffle(values, 0, distance, ALL_COMBINE);
  } else {
    fold_lanes(values, shuffle, size % warp);
  }
  fold_warps(values, shuffle, gather, size);
  return thread == 0;
}

// Leaves the total of the first `count` members in the first. The whole team calls it.
INLINE void fold_members(void *values, Shuffle shuffle, Gather gather, u32 count) {
  u32 thread = gpu::thread_id(), warp = gpu::warp_size(), before = thread & -warp;
  if (before < count) fold_lanes(values, shuffle, min(count - before, warp));
  fold_warps(values, shuffle, gather, count);
}

namespace state {

static SHARED u32 is_last_team;

} // namespace state

// Each team's total is in one thread: the initial one, or, as flang calls this inside the parallel region, its first.
// `hand_in` puts it into one of `records` records, which the last team to finish combines. The order depends only on the
// shape of the launch, so rounding is the same in every run.
template <class HandIn>
INLINE bool reduce_teams(void *buffer, u32 records, void *values, Shuffle shuffle, Gather gather, RecordAccess load,
                         RecordAccess add_from_record, HandIn hand_in) {
  bool has_total = is_spmd() ? gpu::thread_id() == 0 : Team::outermost().own_number() == 0, is_inside = is_in_region();
  // In other kernels the threads may share `values`, or wait elsewhere.
  Team team = !state::is_born_spmd ? Team{1} : is_inside ? Team::outermost() : Team{state::WHOLE_BLOCK};
  bool is_last = false;
  if (has_total) {
    u32 *finished = &state::launch->teams_finished;
    hand_in(finished);
    gpu::fence_device();
    is_last = gpu::fetch_add(finished, 1u) == gpu::block_count() - 1;
    if (is_last) gpu::fence_device(), gpu::atomic_store(finished, 0u);
    if (!team.is_solo()) state::is_last_team = is_last;
  }
  if (!team.is_solo()) {
    barrier(team);
    is_last = state::is_last_team;
  }
  if (!is_last) return false;

  u32 member = team.own_number(), count = min(team.size(), records);
  if (member < count) {
    gpu::fence_device();
    // Counts down. Counting up would share an offset with the kernel's own loop, which would hold a register throughout.
    i32 record = records - 1 - member;
    load(buffer, record, values);
    while ((record -= count) >= 0) add_from_record(buffer, record, values);
  }
  if (team.is_solo()) return true;
  // The callbacks ask who is in the team.
  if (!is_inside && is_team_stored()) change_team(false, team);
  fold_members(values, shuffle, gather, count);
  if (!is_inside && is_team_stored()) change_team(false, {1});
  return has_total;
}

#if __clang_major__ < 23
ENTRY void *__kmpc_reduction_get_fixed_buffer() { return state::launch->reduction_buffer; }

INLINE_ENTRY i32 __kmpc_nvptx_teams_reduce_nowait_v2(Location *, void *buffer, u32 records, u64, void *values,
                                                     Shuffle shuffle, Gather gather, RecordAccess store,
                                                     RecordAccess add_to_record, RecordAccess load,
                                                     RecordAccess add_from_record) {
  u32 used = min(gpu::block_count(), records);
  return reduce_teams(buffer, used, values, shuffle, gather, load, add_from_record, [&](u32 *finished) {
    u32 team = gpu::block_id(), record = team % records;
    if (team < records) return store(buffer, record, values);
    // The record's earlier users are running or done, since GPUs start blocks in ascending order.
    while (gpu::atomic_load(finished) < team - record) gpu::pause();
    gpu::fence_device();
    add_to_record(buffer, record, values);
  });
}
#else
// The buffer has a record for each team.
INLINE_ENTRY i32 __kmpc_gpu_xteam_reduce_nowait(Location *, void *values, Shuffle shuffle, Gather gather,
                                                RecordAccess store, RecordAccess load, RecordAccess add_from_record) {
  void *buffer = state::launch->reduction_buffer;
  return reduce_teams(buffer, gpu::block_count(), values, shuffle, gather, load, add_from_record,
                      [&](u32 *) { store(buffer, gpu::block_id(), values); });
}
#endif
