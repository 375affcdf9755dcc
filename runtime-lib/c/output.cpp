// Where the support library's text goes.
// Provides: __offlink_print __offlink_stop __offlink_fail
#include "../base/host_printing.h"
#include "../base/support.h"

FALLBACK int __offlink_print(bool is_error, const char *format, void *list) {
#ifdef __AMDGCN__
  if (is_error) return host::print(host::TO_STDERR_PACKED, format, list);
#endif
  return gpu::print_list(format, list);
}

FALLBACK [[gnu::cold]] void __offlink_stop(const char *message, const char *file, int line) {
#ifdef __AMDGCN__
  struct {
    const char *message, *file;
    int line;
  } arguments = {message, file, line};
  host::print(host::TO_STDERR, file ? "%s, at %s:%d\n" : "%s\n", &arguments);
#else
  // The driver may lose what printf wrote before a trap, but not this.
  gpu::report_assertion(message, file ? file : "device code", line, "");
#endif
  __builtin_trap();
}

FALLBACK [[gnu::cold]] void __offlink_fail(const char *message, const char *file, int line) {
  __offlink_stop(message, file, line);
}
