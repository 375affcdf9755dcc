// Static schedules, where the runtime runs the loop and calls its body. flang uses these.
#include "team.h"

// Before LLVM 21, the count that an entry is given is one too low.
#if __clang_major__ < 21
#define ITERATIONS(count) (count + 1)
#else
#define ITERATIONS(count) count
#endif

// Since LLVM 22, a last parameter promises at most one iteration for each thread. The runtime has no use for it.
#if __clang_major__ < 22
#define PROMISE
#else
#define PROMISE , i8
#endif

// One of `count` threads or teams, which take chunks in turn.
struct Sharer {
  u32 own, count;

  // Calls `run(start, length)` for each of its chunks. No sum can overflow.
  template <class Index, class Run> INLINE void for_chunks(Index iterations, Index chunk, Run run) const {
    Index chunks = divide_up(iterations, chunk), last_round = chunks - min(chunks, Index(count));
    if (own >= chunks) return;
    for (Index n = own;; n += count) {
      run(n * chunk, min(chunk, iterations - n * chunk));
      if (n >= last_round) return;
    }
  }
};

template <class T, class Index>
INLINE void run_loop(Sharer teams, Team team, void (*body)(T, void *), void *data, T count, T team_chunk,
                     T thread_chunk) {
  Index iterations = T(ITERATIONS(count)) > 0 ? ITERATIONS(count) : 0;
  Sharer threads{team.own_number(), team.size()};
  if (team_chunk <= 0 && thread_chunk <= 0) {
    // Neighbouring threads take neighbouring iterations.
    Sharer grid{teams.own * threads.count + threads.own, teams.count * threads.count};
    return grid.for_chunks(iterations, Index(1), [&](Index index, Index) { body(index, data); });
  }
  Index for_thread = thread_chunk > 0 ? thread_chunk : 1;
  Index for_team = team_chunk > 0 ? team_chunk : max(divide_up(iterations, Index(teams.count)), Index(1));
  teams.for_chunks(iterations, for_team, [&](Index team_start, Index team_length) {
    threads.for_chunks(team_length, for_thread, [&](Index start, Index length) {
      for (Index n = 0; n < length; n++) body(team_start + start + n, data);
    });
  });
}

INLINE Sharer all_teams() { return {gpu::block_id(), gpu::block_count()}; }

#define DEFINE_CALLBACK_LOOPS(suffix, T, Index)                                                                        \
  INLINE_ENTRY void __kmpc_for_static_loop_##suffix(Location *, void (*body)(T, void *), void *data, T count, T,       \
                                                    T chunk PROMISE) {                                                 \
    run_loop<T, Index>({0, 1}, Team::current(), body, data, count, 0, chunk);                                          \
  }                                                                                                                    \
  INLINE_ENTRY void __kmpc_distribute_static_loop_##suffix(Location *, void (*body)(T, void *), void *data, T count,   \
                                                           T chunk PROMISE) {                                          \
    run_loop<T, Index>(all_teams(), Team{1}, body, data, count, chunk, 0);                                             \
  }                                                                                                                    \
  INLINE_ENTRY void __kmpc_distribute_for_static_loop_##suffix(Location *, void (*body)(T, void *), void *data,        \
                                                               T count, T, T team_chunk, T thread_chunk PROMISE) {     \
    run_loop<T, Index>(all_teams(), Team::current(), body, data, count, team_chunk, thread_chunk);                     \
  }
FOR_EACH_INDEX_TYPE(DEFINE_CALLBACK_LOOPS)
