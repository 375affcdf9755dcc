// Calls to `declare target indirect` functions.
#include "../base/abi.h"

// Turns the host's address of a function into the device's. The table is sorted.
ENTRY void *__llvm_omp_indirect_call_lookup(void *address) {
  const IndirectFunction *table = __omp_rtl_device_environment.indirect_functions;
  for (u64 low = 0, high = __omp_rtl_device_environment.indirect_function_count; low < high;) {
    u64 middle = (low + high) / 2;
    if (table[middle].on_host == address) return table[middle].on_device;
    if (table[middle].on_host < address) low = middle + 1;
    else high = middle;
  }
  return address;
}
