// What offlink defines for each part, from the code in that part (src/device/codegen/specialize.rs).
// So a kernel pays for no state that only an unused feature needs.
#pragma once

#include "gpu.h"

// Where a function can run. A plain region is an outermost one without an `if` or a `num_threads` clause.
enum Place : i32 { ANYWHERE, OUTSIDE_REGIONS, IN_PLAIN_REGION };

extern "C" {

// The place of the calling function, as far as the part's call graph shows it.
[[gnu::const]] Place __kmpc_link_place();
// Whether the function above never answers ANYWHERE.
extern const bool __kmpc_link_knows_places;
// Whether all kernels are SPMD even before OpenMPOpt runs.
extern const bool __kmpc_link_all_spmd;
// Whether a parallel region can start inside another. The kernel environment's flag misses regions behind pointers.
extern const bool __kmpc_link_may_nest;
// The size of the largest variable on any stack.
extern const u64 __kmpc_link_largest_local;
// Room for the arguments of any parallel region.
extern void *__attribute__((address_space(3))) __kmpc_link_arguments[];
// Calls `region(thread, bound_thread, arguments[0], ..., arguments[count - 1])`.
void __kmpc_link_call_region(void *region, i32 *thread, i32 *bound_thread, void **arguments, i64 count);
// A side effect that emits nothing. C++ cannot give assembly the attributes that keep other analyses exact.
void __kmpc_link_side_effect();
// The same, which seems to write to all memory.
void __kmpc_link_clobber();

// Whether the part holds the function of that name.
#define LINKS(function) __kmpc_link_has_##function
extern const bool LINKS(omp_set_num_threads), LINKS(omp_set_max_active_levels), LINKS(omp_set_schedule),
    LINKS(omp_set_default_allocator), LINKS(omp_set_default_device), LINKS(omp_in_final), LINKS(omp_in_explicit_task),
    LINKS(__kmpc_dispatch_init_4), LINKS(__kmpc_dispatch_init_4u), LINKS(__kmpc_dispatch_init_8),
    LINKS(__kmpc_dispatch_init_8u);
}

// OpenMPOpt drops a barrier that it takes for a kernel's last, even if a call that needs the barrier follows.
// A side effect at the kernel's end prevents that.
INLINE void keep_barriers() { __kmpc_link_side_effect(); }

// When OpenMPOpt turns a kernel SPMD, all threads run the entries that it does not know by name, and only one stores.
// An entry that goes by the caller's thread number must prevent that.
INLINE void keep_generic() { __kmpc_link_side_effect(); }

// Follows a fence after which a thread reads what others have written. Unless the kernel's code may have written a
// value on the way to a load, AMD's back end loads it through the scalar cache, which no fence refreshes.
INLINE void expect_others_writes() {
#ifdef __AMDGCN__
  __kmpc_link_clobber();
#endif
}
