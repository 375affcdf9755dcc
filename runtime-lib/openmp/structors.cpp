// The kernels that run constructors and destructors, on one thread. The code generator's own would leave the team's
// state as garbage. offlink defines RUNS_CONSTRUCTORS and RUNS_DESTRUCTORS for programs that have some.
#include "start.h"

using Structor = void (*)();

#define EXPORTED [[gnu::used, gnu::visibility("protected")]]

INLINE void start_alone() {
  if (__kmpc_link_may_nest) state::depth[0] = 0;
  start_team(SPMD_MODE_BIT, nullptr);
}

#ifdef __NVPTX__
#define STRUCTOR_KERNEL(name) [[clang::nvptx_kernel]] EXPORTED void run_##name() __asm__("nvptx$device$" #name)
// libomptarget fills them in.
#define STRUCTOR_LIST(name) EXPORTED Structor *__##name##_array_start, *__##name##_array_end
#else
#define STRUCTOR_KERNEL(name) __attribute__((amdgpu_kernel)) EXPORTED void run_##name() __asm__("amdgcn.device." #name)
// lld defines them.
#define STRUCTOR_LIST(name) [[gnu::visibility("hidden")]] extern Structor __##name##_array_start[], __##name##_array_end[]
#endif

// Each list gets a function whose address its kernel takes. That puts the kernel in the part of the list's other
// functions, which has its own copy of the state. And libomptarget refuses a kernel whose list is empty.
#ifdef RUNS_CONSTRUCTORS
extern "C" {
STRUCTOR_LIST(init);
}
[[gnu::constructor]] static void among_constructors() { __kmpc_link_side_effect(); }

STRUCTOR_KERNEL(init);
void run_init() {
  start_alone();
  for (Structor *next = __init_array_start; next != __init_array_end; next++)
    if (*next != among_constructors) (*next)();
}
#endif

#ifdef RUNS_DESTRUCTORS
extern "C" {
STRUCTOR_LIST(fini);
}
[[gnu::destructor]] static void among_destructors() { __kmpc_link_side_effect(); }

STRUCTOR_KERNEL(fini);
void run_fini() {
  start_alone();
  for (Structor *next = __fini_array_end; next != __fini_array_start;)
    if (*--next != among_destructors) (*next)();
}
#endif
