// Parallel regions inside another, which run on the thread that meets them.
#pragma once

#include "team.h"

// A dynamic loop that one thread runs alone. It takes all iterations as one chunk.
struct SoloLoop {
  u64 first, last;
  bool is_pending;
};

namespace state {

// Where on its stack each thread has the loop of its innermost nested region. Stack addresses have 32 bits.
static SHARED u32 solo_loop_address[gpu::MOST_THREADS];

} // namespace state

INLINE bool has_dynamic_loops() {
  return LINKS(__kmpc_dispatch_init_4) || LINKS(__kmpc_dispatch_init_4u) || LINKS(__kmpc_dispatch_init_8) ||
         LINKS(__kmpc_dispatch_init_8u);
}

INLINE SoloLoop &solo_loop() { return *(SoloLoop *)(PRIVATE SoloLoop *)u64(state::solo_loop_address[gpu::thread_id()]); }

struct NestedRegion {
  SoloLoop loop;
  u32 outer_loop_address;

  INLINE void enter() {
    u32 thread = gpu::thread_id();
    state::depth[thread]++;
    if (!has_dynamic_loops()) return;
    outer_loop_address = state::solo_loop_address[thread];
    state::solo_loop_address[thread] = u64((PRIVATE SoloLoop *)&loop);
  }

  INLINE void leave() {
    u32 thread = gpu::thread_id();
    state::depth[thread]--;
    if (has_dynamic_loops()) state::solo_loop_address[thread] = outer_loop_address;
  }
};
