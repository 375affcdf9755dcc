// Formatting into a buffer.
// Provides: vsnprintf snprintf vsprintf sprintf __vsnprintf_chk __snprintf_chk __vsprintf_chk __sprintf_chk
#include "format.h"

constexpr u64 ANY_SIZE = ~0ul;

FALLBACK int vsnprintf(char *to, u64 size, const char *format, __builtin_va_list list) {
  return Formatter<true>(to, size).write(format, list);
}

FALLBACK int vsprintf(char *to, const char *format, __builtin_va_list list) { return vsnprintf(to, ANY_SIZE, format, list); }
FALLBACK int sprintf(char *to, const char *format, ...) { return WITH_LIST(format, vsprintf(to, format, list)); }

FALLBACK int snprintf(char *to, u64 size, const char *format, ...) {
  return WITH_LIST(format, vsnprintf(to, size, format, list));
}

FALLBACK int __vsnprintf_chk(char *to, u64 size, int, u64 room, const char *format, __builtin_va_list list) {
  if (size > room) __offlink_fail(BUFFER_OVERFLOW);
  return vsnprintf(to, size, format, list);
}

FALLBACK int __vsprintf_chk(char *to, int, u64 room, const char *format, __builtin_va_list list) {
  int length = vsnprintf(to, room, format, list);
  if (u64(length) >= room) __offlink_fail(BUFFER_OVERFLOW);
  return length;
}

FALLBACK int __snprintf_chk(char *to, u64 size, int level, u64 room, const char *format, ...) {
  return WITH_LIST(format, __vsnprintf_chk(to, size, level, room, format, list));
}

FALLBACK int __sprintf_chk(char *to, int level, u64 room, const char *format, ...) {
  return WITH_LIST(format, __vsprintf_chk(to, level, room, format, list));
}
