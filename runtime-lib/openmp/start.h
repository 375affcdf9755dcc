// The state in which a kernel's own code starts.
#pragma once

#include "barrier.h"
#include "settings.h"
#include "stack.h"

// Called by all threads in SPMD mode, and by the main thread in generic mode.
INLINE void start_team(u8 mode, LaunchEnvironment *launch) {
  bool is_spmd = mode & SPMD_MODE_BIT;
  state::is_spmd = is_spmd;
  state::is_born_spmd = !(mode & GENERIC_MODE_BIT);
  state::launch = launch;
  if (is_team_stored()) state::is_in_region = false, state::team_size = 1;
  if (is_initial_thread()) state::stack_used = 0;
  Settings{}.apply();
  // Each thread has stored what it will read, but OpenMPOpt follows only stores that a barrier ends.
  if (is_spmd) aligned_barrier();
}
