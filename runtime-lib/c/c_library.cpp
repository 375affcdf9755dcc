// The calls that print, or end a kernel on a fault. The OpenMP runtime holds this file too.
// Provides: printf puts putchar abort __assert_fail __cxa_pure_virtual __cxa_deleted_virtual
#include "../base/fail.h"

#if __clang_major__ < 20
FALLBACK int __llvm_omp_vprintf(const char *format, void *arguments, u32) { return gpu::print(format, arguments); }
#endif

FALLBACK int printf(const char *format, ...) { return WITH_LIST(format, gpu::print_list(format, list)); }
FALLBACK int puts(const char *text) { return gpu::print("%s\n", &text); }
FALLBACK int putchar(int character) { return gpu::print("%c", &character) < 0 ? -1 : u8(character); }

FALLBACK void abort() { __builtin_trap(); }

FALLBACK void __assert_fail(const char *condition, const char *file, u32 line, const char *function) {
  gpu::report_assertion(condition, file, line, function);
  __builtin_trap();
}

FALLBACK void __cxa_pure_virtual() { fail("a pure virtual function was called"); }
FALLBACK void __cxa_deleted_virtual() { fail("a deleted virtual function was called"); }
