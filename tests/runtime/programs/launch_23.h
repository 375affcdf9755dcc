// Has libomptarget 22 launch the kernels of clang 23, since no package has libomptarget 23. It is included ahead of a
// program, which is linked with --wrap=__tgt_target_kernel. It gives each launch the environment that 23's source does.
#if !defined(__NVPTX__) && !defined(__AMDGCN__)
#include <omp.h>
#include <stdint.h>

struct KernelArguments {
  uint32_t version, count;
  void **bases, **pointers, *sizes, *types, *names, *mappers;
  uint64_t iterations, flags;
  uint32_t teams[3], threads[3], group_bytes;
};

struct LaunchEnvironment23 {
  void *reduction_buffer, *fallback_buffer;
  uint32_t teams_finished, group_bytes;
  uint8_t group_memory;
};

#ifdef __cplusplus
extern "C" {
#endif
int __real___tgt_target_kernel(void *, int64_t, int32_t, int32_t, void *, struct KernelArguments *);

int __wrap___tgt_target_kernel(void *place, int64_t device, int32_t teams, int32_t threads, void *kernel,
                               struct KernelArguments *arguments) {
  enum { BUFFER_BYTES = 1 << 17, IN_FALLBACK_BUFFER = 2, WITHOUT_LAUNCH_ENVIRONMENT = 2 };
  struct LaunchEnvironment23 own = {omp_target_alloc(BUFFER_BYTES, 0), omp_target_alloc(BUFFER_BYTES, 0), 0,
                                    arguments->group_bytes, IN_FALLBACK_BUFFER};
  void *copy = omp_target_alloc(sizeof own, 0);
  omp_target_memcpy(copy, &own, sizeof own, 0, 0, 0, omp_get_initial_device());
  // Clang 23 leaves the last argument for it. In this version of the arguments, libomptarget adds none of its own.
  arguments->bases[arguments->count - 1] = arguments->pointers[arguments->count - 1] = copy;
  arguments->version = WITHOUT_LAUNCH_ENVIRONMENT;
  arguments->flags = 0;
  int status = __real___tgt_target_kernel(place, device, teams, threads, kernel, arguments);
  omp_target_free(own.reduction_buffer, 0), omp_target_free(own.fallback_buffer, 0), omp_target_free(copy, 0);
  return status;
}
#ifdef __cplusplus
}
#endif
#endif
