// Parallel regions.
#include "../base/fail.h"
#include "barrier.h"
#include "nested.h"
#include "settings.h"
#include "workers.h"

// Returns a value for `state::team_size`, so possibly WHOLE_BLOCK.
INLINE u32 choose_team_size(bool may_be_active, i32 requested) {
  if (!may_be_active || settings::active_levels() == 0) return 1;
  u32 wanted = requested > 0 ? requested : settings::thread_count();
  if (!is_spmd()) return min(wanted, thread_limit());
  return wanted >= gpu::MOST_THREADS || wanted >= gpu::block_size() ? state::WHOLE_BLOCK : wanted;
}

// The region is called from one place, so that it is inlined once.
INLINE void parallel(i32 condition, i32 requested, bool is_strict, void *region, RegionWrapper wrapper, void **arguments,
                     i64 count) {
  bool is_nested = __kmpc_link_may_nest && state::is_in_region;
  // flang gives no wrapper, and without one the workers cannot run the region.
  Team team{is_nested ? 1 : choose_team_size(condition && (is_spmd() || wrapper), requested)};
  if (is_strict && condition && requested > 0 && team.size() != u32(requested))
    fail("num_threads(strict: ...) asks for more threads than there are");

  Settings outer = Settings::own();
  settings::set_task_kind(IMPLICIT_TASK);
  NestedRegion nested;
  if (is_nested) nested.enter();
  else change_team(true, team);

  if (!is_spmd() && !team.is_solo()) {
    run_on_workers(wrapper, arguments, count);
  } else if (is_nested || !is_spmd() || team.is_whole_block() || gpu::thread_id() < team.size()) {
    i32 thread = team.own_number(), bound_thread = 0;
    __kmpc_link_call_region(region, &thread, &bound_thread, arguments, count);
  }

  if (is_nested) nested.leave();
  else change_team(false, {1});
  outer.apply();
}

#if __clang_major__ < 22
INLINE_ENTRY void __kmpc_parallel_51(Location *, i32, i32 condition, i32 requested, i32, void *region,
                                     RegionWrapper wrapper, void **arguments, i64 count) {
  parallel(condition, requested, false, region, wrapper, arguments, count);
}
#else
INLINE_ENTRY void __kmpc_parallel_60(Location *, i32, i32 condition, i32 requested, i32, void *region,
                                     RegionWrapper wrapper, void **arguments, i64 count, i32 is_strict) {
  parallel(condition, requested, is_strict, region, wrapper, arguments, count);
}
#endif
