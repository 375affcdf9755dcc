// Output, assertions, and what compiled C++ refers to.
#include "host_printing.h"
#include "../openmp/stack.h"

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

namespace std {
enum class align_val_t : u64;
}

// The block's own address lies before the aligned one.
INLINE void *new_aligned(u64 size, std::align_val_t alignment) {
  void *block = allocate_or_fail(size + sizeof(void *) + u64(alignment));
  void **start = (void **)align_up(u64(block) + sizeof(void *), u64(alignment));
  start[-1] = block;
  return start;
}

INLINE void delete_aligned(void *start) { free(start ? ((void **)start)[-1] : nullptr); }

// Device code has no exceptions, so a full heap ends the kernel.
#define DEFINE_OPERATORS(NEW, DELETE)                                                                                  \
  [[gnu::weak]] void *operator NEW(u64 size) { return allocate_or_fail(size); }                                        \
  [[gnu::weak]] void *operator NEW(u64 size, std::align_val_t alignment) { return new_aligned(size, alignment); }      \
  [[gnu::weak]] void operator DELETE(void *block) noexcept { free(block); }                                            \
  [[gnu::weak]] void operator DELETE(void *block, u64) noexcept { free(block); }                                       \
  [[gnu::weak]] void operator DELETE(void *start, std::align_val_t) noexcept { delete_aligned(start); }                \
  [[gnu::weak]] void operator DELETE(void *start, u64, std::align_val_t) noexcept { delete_aligned(start); }
DEFINE_OPERATORS(new, delete)
DEFINE_OPERATORS(new[], delete[])
