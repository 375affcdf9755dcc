// How the main thread of a generic kernel hands a parallel region to the workers.
#pragma once

#include "team.h"

using RegionWrapper = void (*)(i16 level, i32 thread);

namespace state {

// Null tells the workers to leave.
static RegionWrapper SHARED job;

} // namespace state

// Returns when the workers have finished. OpenMPOpt may have replaced `wrapper` with an ID that only
// their loop knows, so the main thread must not call it.
INLINE void run_on_workers(RegionWrapper wrapper, void **arguments, i64 count) {
  for (i64 n = 0; n < count; n++) __kmpc_link_arguments[n] = arguments[n];
  state::job = wrapper;
  gpu::block_barrier();
  gpu::block_barrier();
  expect_others_writes();
}
