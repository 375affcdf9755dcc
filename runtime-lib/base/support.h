// How the pieces of the support library print and fail. c/output.cpp defines it.
#pragma once

#include "basics.h"

// For functions that are long or rarely called.
#define OUT_OF_LINE [[gnu::noinline, maybe_unused]] static

#define BUFFER_OVERFLOW "buffer overflow detected"

extern "C" {

// `list` is a va_list.
int __offlink_print(bool is_error, const char *format, void *list);
// Ends the kernel with a message that the program has asked for. `file` may be null.
[[noreturn]] void __offlink_stop(const char *message, const char *file = nullptr, int line = 0);
// The same for the library's own errors. On AMD only a program that prints anyway shows them, since listening costs
// the host a thread.
[[noreturn]] void __offlink_fail(const char *message, const char *file = nullptr, int line = 0);
}

// Hides where a pointer leads. If nested loops advance one through a constant string, OpenMPOpt 22 folds its loads to
// the wrong characters.
template <class T> INLINE T *opaque(T *pointer) {
#ifdef __NVPTX__
  __asm__("" : "+l"(pointer));
#else
  __asm__("" : "+v"(pointer));
#endif
  return pointer;
}

[[maybe_unused]] static int print_to(bool is_error, const char *format, ...) {
  return WITH_LIST(format, __offlink_print(is_error, format, list));
}
