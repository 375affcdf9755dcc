// Barriers for a team of any size.
#pragma once

#include "team.h"

// The assumption lets OpenMPOpt remove the calls that order no memory accesses. offlink removes those that it misses.
VISIBLE_ENTRY [[omp::assume("ompx_aligned_barrier")]] void __kmpc_barrier_simple_spmd(Location *, i32) {
  gpu::aligned_barrier();
}

INLINE void aligned_barrier() { __kmpc_barrier_simple_spmd(nullptr, 0); }

namespace state {

// The lower half counts the warps that have arrived, and the upper half the barriers passed.
static SHARED u32 arrivals;

} // namespace state

// One lane waits for each warp, since lanes that run in step cannot wait for each other.
INLINE void spinning_barrier(Team team) {
  constexpr u32 ROUND = 1 << 16;
  u32 warps = divide_up(team.size(), gpu::warp_size()), *arrivals = (u32 *)&state::arrivals;
  gpu::fence_block();
  gpu::sync_lanes(team.own_lanes());
  if (gpu::thread_id() % gpu::warp_size() == 0) {
    u32 before = gpu::fetch_add(arrivals, 1u);
    if (before % ROUND == warps - 1) gpu::fetch_add(arrivals, ROUND - warps);
    while (gpu::atomic_load(arrivals) / ROUND == before / ROUND) gpu::pause();
  }
  gpu::sync_lanes(team.own_lanes());
  gpu::fence_block();
}

INLINE void barrier(Team team) {
  if (team.is_whole_block()) aligned_barrier();
  else if (!team.is_solo() && !gpu::counted_barrier(team.size())) spinning_barrier(team);
}

// Called by all threads in SPMD mode, and by the main thread in generic mode.
INLINE void change_team(bool is_in_region, Team team) {
  bool is_aligned = is_spmd();
  if (is_aligned) aligned_barrier();
  if (!is_team_stored()) return;
  state::is_in_region = is_in_region;
  state::team_size = team.stored_size;
  if (team.stored_size > 1) state::arrivals = 0;
  if (is_aligned) aligned_barrier();
}
