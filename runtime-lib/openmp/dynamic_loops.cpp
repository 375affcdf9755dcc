// Dynamic, guided, runtime and ordered schedules.
#include "barrier.h"
#include "nested.h"
#include "settings.h"

// The outermost team's loop. Iterations count from 0.
namespace loop {

static SHARED u64 first, count, chunk, taken;
static SHARED u8 kind;
// How many chunks each thread has had of a static schedule, which only omp_set_schedule can ask for here.
static SHARED u32 turns[gpu::MOST_THREADS];

} // namespace loop

INLINE void describe_loop(Team team, i32 schedule, u64 first, u64 count, i64 chunk) {
  u32 kind = schedule == GUIDED || schedule == GUIDED_FOR_SIMD || schedule == AUTO ? KIND_GUIDED : KIND_DYNAMIC;
  if (schedule == RUNTIME || schedule == RUNTIME_FOR_SIMD) {
    kind = settings::schedule_kind() & ~KIND_MONOTONIC;
    chunk = settings::schedule_chunk();
    if (kind == KIND_STATIC && chunk <= 0) chunk = divide_up(count, u64(team.size()));
  }
  // One thread takes all of an ordered loop, so its ordered regions need not wait.
  bool is_one_chunk = team.is_solo() || schedule >= FIRST_ORDERED;
  loop::first = first;
  loop::count = count;
  loop::chunk = is_one_chunk ? count : min(u64(max(chunk, 1l)), count);
  loop::taken = 0;
  loop::kind = is_one_chunk ? KIND_DYNAMIC : kind;
}

template <class T> INLINE void start_loop(i32 schedule, T first, T last, i64 chunk) {
  if (nesting_depth() > 0) {
    solo_loop() = {u64(first), u64(last), first <= last};
    return;
  }
  Team team = Team::outermost();
  // After `nowait`, others may still be in the previous loop.
  barrier(team);
  if (team.own_number() == 0)
    describe_loop(team, without_modifiers(schedule), first, first <= last ? u64(last) - u64(first) + 1 : 0, chunk);
  if (LINKS(omp_set_schedule)) loop::turns[gpu::thread_id()] = 0;
  barrier(team);
}

// Returns the chunk's start, which lies beyond the loop when none is left.
INLINE u64 take_chunk(u64 &length) {
  Team team = Team::outermost();
  u64 *taken = (u64 *)&loop::taken;
  length = loop::chunk;
  if (loop::kind == KIND_DYNAMIC) return gpu::fetch_add(taken, length);
  if (LINKS(omp_set_schedule) && loop::kind == KIND_STATIC) {
    // A lone thread took its whole loop as one chunk. This state is left over from a region inside that loop.
    if (team.is_solo()) return loop::count;
    return (u64(loop::turns[gpu::thread_id()]++) * team.size() + team.own_number()) * length;
  }
  // Chunks shrink with what remains. A stale view only makes one a little long, so there is no need to retry.
  u64 remaining = loop::count - min(gpu::atomic_load(taken), u64(loop::count));
  length = max(length, remaining / (2 * team.size()));
  return gpu::fetch_add(taken, length);
}

template <class T> INLINE bool next_chunk(i32 *has_last, T *first, T *last, T *stride) {
  *stride = 1;
  if (nesting_depth() > 0) {
    SoloLoop &solo = solo_loop();
    if (!solo.is_pending) return false;
    solo.is_pending = false;
    *first = solo.first, *last = solo.last, *has_last = true;
    return true;
  }
  u64 length, start = take_chunk(length);
  if (start >= loop::count) return false;
  u64 end = min(start + length, u64(loop::count));
  *first = loop::first + start, *last = loop::first + end - 1, *has_last = end == loop::count;
  return true;
}

#define DEFINE_DISPATCH(suffix, T, Unsigned)                                                                           \
  ENTRY void __kmpc_dispatch_init_##suffix(Location *, i32, i32 schedule, T first, T last, T, T chunk) {               \
    start_loop(schedule, first, last, chunk);                                                                          \
  }                                                                                                                    \
  ENTRY i32 __kmpc_dispatch_next_##suffix(Location *, i32, i32 *has_last, T *first, T *last, T *stride) {              \
    return next_chunk(has_last, first, last, stride);                                                                  \
  }                                                                                                                    \
  ENTRY void __kmpc_dispatch_fini_##suffix(Location *, i32) {}
FOR_EACH_INDEX_TYPE(DEFINE_DISPATCH)

ENTRY void __kmpc_dispatch_deinit(Location *, i32) {}
ENTRY void __kmpc_ordered(Location *, i32) {}
ENTRY void __kmpc_end_ordered(Location *, i32) {}
