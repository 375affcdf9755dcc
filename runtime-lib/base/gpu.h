// The integer types, and the GPU's basic operations under one name for both vendors.
#pragma once

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;

#define INLINE [[gnu::always_inline]] inline
// One for each block, and garbage when a kernel starts.
#define SHARED __attribute__((address_space(3), loader_uninitialized))
#define PRIVATE __attribute__((address_space(5)))

namespace gpu {

constexpr u32 MOST_THREADS = 1024;

#define BY_AXIS(prefix) (axis == 0 ? prefix##x() : axis == 1 ? prefix##y() : prefix##z())

#ifdef __NVPTX__

INLINE u32 thread_id(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_tid_); }
INLINE u32 block_size(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_ntid_); }
INLINE u32 block_id(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_ctaid_); }
INLINE u32 block_count(int axis = 0) { return BY_AXIS(__nvvm_read_ptx_sreg_nctaid_); }
INLINE u32 warp_size() { return 32; }
// Differs between any two launches, whether they overlap or not.
INLINE u64 launch_id() { return u32(__nvvm_read_ptx_sreg_gridid()); }

INLINE void fence_block() { __nvvm_membar_cta(); }
INLINE void fence_device() { __nvvm_membar_gl(); }
INLINE void fence_system() { __nvvm_membar_sys(); }
INLINE void pause() {}

// All threads of the block must reach the same instruction.
INLINE void aligned_barrier() { __syncthreads(); }
INLINE void block_barrier() { __nvvm_barrier_sync(0); }
// Waits for `threads` threads of the block. Returns false, at once, if the hardware cannot.
INLINE bool counted_barrier(u32 threads) {
  if (threads % warp_size() != 0) return false;
  __nvvm_barrier_sync_cnt(1, threads);
  return true;
}

INLINE u64 active_lanes() { return __nvvm_activemask(); }
INLINE void sync_lanes(u64 lanes) { __nvvm_bar_warp_sync(lanes); }
INLINE u64 ballot(u64 lanes, bool vote) { return __nvvm_vote_ballot_sync(lanes, vote); }
INLINE i32 shuffle_down(u64 lanes, i32 value, u32 distance, u32 width) {
  return __nvvm_shfl_sync_down_i32(lanes, value, distance, (warp_size() - width) << 8 | 31);
}
INLINE i32 from_higher_lane(u64 lanes, i32 value, u32 distance) { return shuffle_down(lanes, value, distance, 32); }

INLINE bool is_private(const void *address) { return __nvvm_isspacep_local(address); }

// NVIDIA's driver defines these two. For AMD, host_printing.h defines print, print_list and report_assertion.
extern "C" int vprintf(const char *format, void *arguments);
extern "C" void __assertfail(const char *condition, const char *file, u32 line, const char *function, u64 char_size);

INLINE int print(const char *format, void *arguments) { return vprintf(format, arguments); }
// A va_list points to arguments in the layout that the driver reads.
INLINE int print_list(const char *format, void *list) { return vprintf(format, list); }
INLINE void report_assertion(const char *condition, const char *file, u32 line, const char *function) {
  __assertfail(condition, file, line, function, 1);
}

#else

// The program's code object version, times 100. Where no input names one, LLVM takes 5 or 6, which need the same code.
#ifndef CODE_OBJECT_VERSION
#define CODE_OBJECT_VERSION 500
#endif
// The builtins read it.
extern "C" [[gnu::weak]] const __attribute__((address_space(4))) i32 __oclc_ABI_version = CODE_OBJECT_VERSION;

INLINE u32 thread_id(int axis = 0) { return BY_AXIS(__builtin_amdgcn_workitem_id_); }
INLINE u32 block_size(int axis = 0) { return BY_AXIS(__builtin_amdgcn_workgroup_size_); }
INLINE u32 block_id(int axis = 0) { return BY_AXIS(__builtin_amdgcn_workgroup_id_); }
INLINE u32 block_count(int axis = 0) {
  if (CODE_OBJECT_VERSION < 500) return BY_AXIS(__builtin_amdgcn_grid_size_) / block_size(axis);
  // The implicit arguments start with the counts, which saves a division of some twenty instructions.
  return ((const __attribute__((address_space(4))) u32 *)__builtin_amdgcn_implicitarg_ptr())[axis];
}
INLINE u32 warp_size() { return __builtin_amdgcn_wavefrontsize(); }

// Each queue counts its launches, and the address of the launch's packet tells the queues apart.
u64 launches_of_queue() __asm__("llvm.amdgcn.dispatch.id");
INLINE u64 launch_id() { return launches_of_queue() + (u64(__builtin_amdgcn_dispatch_ptr()) << 16); }

INLINE void fence_block() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup"); }
INLINE void fence_device() { __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "agent"); }
INLINE void fence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }
INLINE void pause() { __builtin_amdgcn_s_sleep(1); }

INLINE void block_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
INLINE void aligned_barrier() { block_barrier(); }
INLINE bool counted_barrier(u32) { return false; }

// The builtin is tied to one wave size. The intrinsic serves both.
u64 ballot_of_active_lanes(bool vote) __asm__("llvm.amdgcn.ballot.i64");

INLINE u32 lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
INLINE u64 active_lanes() { return ballot_of_active_lanes(true); }
// The lanes of a wave run in step, so this only holds the compiler back.
INLINE void sync_lanes(u64) { __builtin_amdgcn_wave_barrier(); }
INLINE u64 ballot(u64 lanes, bool vote) { return lanes & ballot_of_active_lanes(vote); }
INLINE i32 shuffle_down(u64, i32 value, u32 distance, u32 width) {
  u32 lane = lane_id();
  u32 source = (lane & (width - 1)) + distance < width ? lane + distance : lane;
  return __builtin_amdgcn_ds_bpermute(source * 4, value);
}
// For a block of one dimension. The lanes at the top get the value of any lane.
INLINE i32 from_higher_lane(u64, i32 value, u32 distance) {
  return __builtin_amdgcn_ds_bpermute((thread_id() + distance) % warp_size() * 4, value);
}

// Lanes that run in step cannot wait for each other, so a loop gives each a turn at code that may wait.
// `lanes` are those that have not had their turn. All lanes go round the loop equally often, so the compiler cannot
// move a turn out of it.
INLINE bool has_turn(u64 lanes) { return lane_id() == __builtin_ctzl(lanes); }
INLINE u64 end_turn(u64 lanes) {
  sync_lanes(lanes);
  return lanes & (lanes - 1);
}

INLINE bool is_private(const void *address) {
  return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)address);
}

#endif

INLINE i64 shuffle_down(u64 lanes, i64 value, u32 distance, u32 width) {
  u32 low = shuffle_down(lanes, i32(value), distance, width);
  u32 high = shuffle_down(lanes, i32(value >> 32), distance, width);
  return u64(high) << 32 | low;
}

// These order nothing, since LLVM 19 cannot compile ordered atomics for NVIDIA. Fences go around them.
#define RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE
template <class T> INLINE T atomic_load(T *place) { return __scoped_atomic_load_n(place, RELAXED); }
template <class T> INLINE void atomic_store(T *place, T value) { __scoped_atomic_store_n(place, value, RELAXED); }
template <class T> INLINE T fetch_add(T *place, T value) { return __scoped_atomic_fetch_add(place, value, RELAXED); }
template <class T> INLINE T fetch_or(T *place, T value) { return __scoped_atomic_fetch_or(place, value, RELAXED); }
template <class T> INLINE T fetch_and(T *place, T value) { return __scoped_atomic_fetch_and(place, value, RELAXED); }
// On failure, `expected` becomes the value found.
template <class T> INLINE bool compare_exchange(T *place, T &expected, T desired) {
  return __scoped_atomic_compare_exchange_n(place, &expected, desired, false, __ATOMIC_RELAXED, RELAXED);
}

} // namespace gpu
