#include "callees.h"
#include "check.h"

int negate(int x) {
  USE_MANY_REGISTERS();
  return -x;
}

int count_up(int by) {
  static int count;
  return count += by;
}

#pragma omp declare target
#if defined(__NVPTX__) || defined(__AMDGCN__)
// clang does not yet emit this call itself.
void *__llvm_omp_indirect_call_lookup(void *);
callee_t device_address(long host_address) { return __llvm_omp_indirect_call_lookup((void *)host_address); }
static int is_count_up(callee_t callee) { return callee == count_up; }
#else
// The CPU device has no table. It shares the host's memory, so the host's function can be called.
callee_t device_address(long host_address) { return (callee_t)host_address; }
static int is_count_up(callee_t callee) { return callee != 0; }
#endif
#pragma omp end declare target

int count_up_if_same(long host_address, int by) {
  return ON_DEVICE(is_count_up(device_address(host_address)) ? device_address(host_address)(by) : -1);
}
