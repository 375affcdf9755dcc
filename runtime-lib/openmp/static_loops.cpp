// Static schedules, where the caller runs the loop. The compilers count every loop upwards in steps of one.
#include "team.h"

// Narrows `first` and `last` to the first chunk of sharer `own` among `sharers`.
template <class T, class Unsigned>
INLINE void share_statically(u32 own, u32 sharers, i32 schedule, T chunk, i32 *has_last, T *first, T *last, T *stride) {
  Unsigned start = *first, span = Unsigned(*last) - start, count = span + 1;
  schedule = without_modifiers(schedule);
  if (schedule == OVER_ALL_TEAMS) {
    // There may be more threads than `T` can count, but not more that get an iteration.
    Unsigned all = min(u64(gpu::block_count()) * sharers, u64(count));
    Unsigned index = min(u64(gpu::block_id()) * sharers + own, u64(all));
    *first = *last = start + index, *stride = all, *has_last = all > 0 && span % all == index;
    return;
  }
  bool is_chunked = schedule == STATIC_CHUNKED || schedule == DISTRIBUTE_CHUNKED || schedule == STATIC_FOR_SIMD;
  if (!is_chunked || chunk <= 0) {
    // libomptarget launches a team for each iteration where it can, and a GPU takes long to divide.
    Unsigned before = own, length = own < count;
    if (count > sharers) {
      Unsigned least = count / sharers, longer = count % sharers;
      before = own * least + min(Unsigned(own), longer), length = least + (own < longer);
    }
    *first = start + before;
    *last = start + before + length - 1;
    *stride = count;
    *has_last = length > 0 && before + length == count;
    return;
  }
  if (schedule == STATIC_FOR_SIMD) chunk *= divide_up(divide_up(count, Unsigned(sharers)), Unsigned(chunk));
  *has_last = span / chunk % sharers == own;
  if (chunk > T(gpu::MOST_THREADS)) {
    // The products below could overflow. The compilers' own chunks are small, and this folds away for them.
    chunk = min(Unsigned(chunk), count);
    sharers = min(Unsigned(sharers), span / chunk + 1);
    own = min(own, sharers);
  }
  *first += T(own) * chunk;
  *last = *first + chunk - 1;
  *stride = T(sharers) * chunk;
}

#define DEFINE_STATIC_INIT(suffix, T, Unsigned)                                                                        \
  ENTRY void __kmpc_for_static_init_##suffix(Location *, i32, i32 schedule, i32 *has_last, T *first, T *last,          \
                                             T *stride, T, T chunk) {                                                  \
    Team team = Team::current();                                                                                       \
    share_statically<T, Unsigned>(team.own_number(), team.size(), schedule, chunk, has_last, first, last, stride);     \
  }                                                                                                                    \
  ENTRY void __kmpc_distribute_static_init_##suffix(Location *, i32, i32 schedule, i32 *has_last, T *first, T *last,   \
                                                    T *stride, T, T chunk) {                                           \
    share_statically<T, Unsigned>(gpu::block_id(), gpu::block_count(), schedule, chunk, has_last, first, last, stride); \
  }
FOR_EACH_INDEX_TYPE(DEFINE_STATIC_INIT)

ENTRY void __kmpc_for_static_fini(Location *, i32) {}
ENTRY void __kmpc_distribute_static_fini(Location *, i32) {}
