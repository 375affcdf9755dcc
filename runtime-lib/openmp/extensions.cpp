// LLVM's `ompx_` routines. They use no state, so they work in `ompx_bare` kernels too.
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
