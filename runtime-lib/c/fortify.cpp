// What _FORTIFY_SOURCE makes of <string.h>, and what -fstack-protector calls. `room` is the destination's size.
// Provides: __memcpy_chk __memmove_chk __memset_chk __mempcpy_chk __strcpy_chk __stpcpy_chk __strncpy_chk __stpncpy_chk
// Provides: __strcat_chk __strncat_chk __explicit_bzero_chk __chk_fail __stack_chk_fail
#include "../base/support.h"

extern "C" u64 strlen(const char *);
extern "C" u64 strnlen(const char *, u64);
extern "C" char *strncpy(char *, const char *, u64);
extern "C" char *strncat(char *, const char *, u64);
extern "C" char *stpncpy(char *, const char *, u64);
extern "C" void *mempcpy(void *, const void *, u64);
extern "C" void explicit_bzero(void *, u64);

FALLBACK void __chk_fail() { __offlink_fail(BUFFER_OVERFLOW); }
FALLBACK void __stack_chk_fail() { __offlink_fail("stack smashing detected"); }

INLINE u64 within(u64 size, u64 room) {
  if (size > room) __offlink_fail(BUFFER_OVERFLOW);
  return size;
}

#define DEFINE_CHECKED(name, To, From, function)                                                                       \
  FALLBACK To name(To to, From from, u64 size, u64 room) { return function(to, from, within(size, room)); }
DEFINE_CHECKED(__memcpy_chk, void *, const void *, __builtin_memcpy)
DEFINE_CHECKED(__memmove_chk, void *, const void *, __builtin_memmove)
DEFINE_CHECKED(__mempcpy_chk, void *, const void *, mempcpy)
DEFINE_CHECKED(__memset_chk, void *, int, __builtin_memset)
DEFINE_CHECKED(__strncpy_chk, char *, const char *, strncpy)
DEFINE_CHECKED(__stpncpy_chk, char *, const char *, stpncpy)

FALLBACK void __explicit_bzero_chk(void *to, u64 size, u64 room) { explicit_bzero(to, within(size, room)); }

FALLBACK char *__stpcpy_chk(char *to, const char *from, u64 room) {
  return (char *)mempcpy(to, from, within(strlen(from) + 1, room)) - 1;
}

FALLBACK char *__strcpy_chk(char *to, const char *from, u64 room) { return __stpcpy_chk(to, from, room), to; }

FALLBACK char *__strncat_chk(char *to, const char *from, u64 limit, u64 room) {
  within(strlen(to) + strnlen(from, limit) + 1, room);
  return strncat(to, from, limit);
}

FALLBACK char *__strcat_chk(char *to, const char *from, u64 room) { return __strncat_chk(to, from, ~0ul, room); }
