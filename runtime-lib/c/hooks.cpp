// What profilers' flags make functions call. As in glibc, they do nothing unless the program defines its own.
// Provides: __cyg_profile_func_enter __cyg_profile_func_exit __cyg_profile_func_enter_bare mcount
#include "../base/basics.h"

FALLBACK void __cyg_profile_func_enter(void *, void *) {}
FALLBACK void __cyg_profile_func_exit(void *, void *) {}
FALLBACK void __cyg_profile_func_enter_bare() {}
FALLBACK void mcount() {}
