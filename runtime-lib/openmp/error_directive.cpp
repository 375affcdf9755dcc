// `#pragma omp error at(execution)`.
#include "../base/abi.h"
#include "../base/fail.h"

ENTRY void __kmpc_error(Location *, i32 severity, const char *message) {
  constexpr i32 FATAL = 2;
  if (!message) message = "error directive";
  if (severity == FATAL) fail(message);
  gpu::print("OpenMP warning: %s\n", &message);
}
