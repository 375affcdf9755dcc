// Who is in the current team.
//
// Mostly the link can tell from where a function is called, and nothing is stored. Otherwise, in SPMD mode all threads
// store the same values, between aligned barriers, so the optimizer can follow each value from its store to its loads
// and then drop the variable. In generic mode the main thread stores them.
#pragma once

#include "../base/abi.h"
#include "../base/link.h"

namespace state {

// The team size that stands for all threads of the block. Unlike the block's size, it is a constant, and so folds.
constexpr u32 WHOLE_BLOCK = 0;

static SHARED bool is_spmd;
// Whether the compiler meant the kernel to be SPMD. Only then has each thread its own variables outside regions.
static SHARED bool is_born_spmd;
// Of the outermost region. Regions inside it have one thread.
static SHARED bool is_in_region;
static SHARED u32 team_size;
// How many regions each thread has entered inside the outermost one.
static SHARED u16 depth[gpu::MOST_THREADS];
static LaunchEnvironment *SHARED launch;

} // namespace state

// Generic mode gives the last warp to the main thread, and the threads before it work.
INLINE u32 main_thread() { return (gpu::block_size() - 1) & -gpu::warp_size(); }
INLINE u32 worker_count() { return max(gpu::block_size(), gpu::warp_size()) - gpu::warp_size(); }

INLINE bool is_spmd() { return __kmpc_link_all_spmd || state::is_spmd; }
// The one thread that acts for the block outside parallel regions.
INLINE bool is_initial_thread() { return gpu::thread_id() == (is_spmd() ? 0 : main_thread()); }
INLINE u32 thread_limit() { return is_spmd() ? gpu::block_size() : max(worker_count(), 1u); }

INLINE bool plain_regions_fill_block() {
  return is_spmd() && !LINKS(omp_set_num_threads) && !LINKS(omp_set_max_active_levels);
}
// Whether anything reads `state::is_in_region` or `state::team_size`.
INLINE bool is_team_stored() { return !__kmpc_link_knows_places || __kmpc_link_may_nest || !plain_regions_fill_block(); }

INLINE bool is_in_region() {
  return __kmpc_link_place() == ANYWHERE ? state::is_in_region : __kmpc_link_place() == IN_PLAIN_REGION;
}
INLINE u32 nesting_depth() {
  return __kmpc_link_may_nest && __kmpc_link_place() == ANYWHERE ? state::depth[gpu::thread_id()] : 0;
}

// A team of several threads is the first threads of the block.
struct Team {
  u32 stored_size;

  INLINE static Team outermost() {
    if (__kmpc_link_place() == OUTSIDE_REGIONS) return {1};
    return {__kmpc_link_place() == IN_PLAIN_REGION && plain_regions_fill_block() ? state::WHOLE_BLOCK : state::team_size};
  }
  INLINE static Team current() { return nesting_depth() > 0 ? Team{1} : outermost(); }

  INLINE bool is_whole_block() const { return stored_size == state::WHOLE_BLOCK; }
  INLINE bool is_solo() const { return stored_size == 1; }
  INLINE u32 size() const { return is_whole_block() ? gpu::block_size() : stored_size; }
  INLINE u32 own_number() const { return is_solo() ? 0 : gpu::thread_id(); }

  // The members in the caller's warp. Lanes that the block does not have may be named too.
  INLINE u64 own_lanes() const {
    u32 from_here = stored_size - (gpu::thread_id() & -gpu::warp_size());
    return is_whole_block() || from_here >= gpu::warp_size() ? ~0ul : (1ul << from_here) - 1;
  }
};
