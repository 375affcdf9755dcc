// Output, assertions, and what compiled C++ refers to. The OpenMP runtime holds this file too.
// Provides: printf puts putchar abort __assert_fail calloc __cxa_pure_virtual __cxa_deleted_virtual
// Provides: _Zn[wa]m _Zn[wa]mSt11align_val_t _Zd[la]Pv _Zd[la]Pvm _Zd[la]PvSt11align_val_t _Zd[la]PvmSt11align_val_t
#include "host_printing.h"
#include "../base/fail.h"
#include "../base/aligned.h"

#if __clang_major__ < 20
FALLBACK int __llvm_omp_vprintf(const char *format, void *arguments, u32) { return gpu::print(format, arguments); }
#endif

FALLBACK int printf(const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  int result = gpu::print_list(format, arguments);
  __builtin_va_end(arguments);
  return result;
}

FALLBACK int puts(const char *text) { return gpu::print("%s\n", &text); }
FALLBACK int putchar(int character) { return gpu::print("%c", &character) < 0 ? -1 : u8(character); }

FALLBACK void abort() { __builtin_trap(); }

FALLBACK void __assert_fail(const char *condition, const char *file, u32 line, const char *function) {
  gpu::report_assertion(condition, file, line, function);
  __builtin_trap();
}

FALLBACK void *calloc(u64 count, u64 size) {
  void *block = __builtin_mul_overflow(count, size, &size) ? nullptr : malloc(size);
  return block ? __builtin_memset(block, 0, size) : nullptr;
}

FALLBACK void __cxa_pure_virtual() { fail("a pure virtual function was called"); }
FALLBACK void __cxa_deleted_virtual() { fail("a deleted virtual function was called"); }

INLINE void *or_fail(void *block) {
  if (!block) fail(HEAP_IS_FULL);
  return block;
}

// Device code has no exceptions, so a full heap ends the kernel.
#define DEFINE_OPERATORS(NEW, DELETE)                                                                                  \
  [[gnu::weak]] void *operator NEW(u64 size) { return or_fail(malloc(max(size, 1ul))); }                               \
  [[gnu::weak]] void *operator NEW(u64 size, std::align_val_t to) { return or_fail(new_aligned(size, to)); }           \
  [[gnu::weak]] void operator DELETE(void *block) noexcept { free(block); }                                            \
  [[gnu::weak]] void operator DELETE(void *block, u64) noexcept { free(block); }                                       \
  [[gnu::weak]] void operator DELETE(void *start, std::align_val_t) noexcept { delete_aligned(start); }                \
  [[gnu::weak]] void operator DELETE(void *start, u64, std::align_val_t) noexcept { delete_aligned(start); }
DEFINE_OPERATORS(new, delete)
DEFINE_OPERATORS(new[], delete[])
