// What _FORTIFY_SOURCE makes of <string.h>, and the GNU functions that compilers use. `room` is the destination's size.
// Provides: __memcpy_chk __memmove_chk __memset_chk __mempcpy_chk __strcpy_chk __stpcpy_chk __strncpy_chk __stpncpy_chk
// Provides: __strcat_chk __strncat_chk __explicit_bzero_chk __chk_fail __stack_chk_fail
// Provides: mempcpy stpcpy stpncpy bzero explicit_bzero memrchr strdup strndup
#include "../base/support.h"

extern "C" u64 strlen(const char *);
extern "C" u64 strnlen(const char *, u64);
extern "C" char *strncpy(char *, const char *, u64);
extern "C" char *strncat(char *, const char *, u64);

FALLBACK void *mempcpy(void *to, const void *from, u64 size) { return (u8 *)__builtin_memcpy(to, from, size) + size; }
FALLBACK char *stpcpy(char *to, const char *from) { return (char *)mempcpy(to, from, strlen(from) + 1) - 1; }
FALLBACK char *stpncpy(char *to, const char *from, u64 size) { return strncpy(to, from, size) + strnlen(from, size); }
FALLBACK void bzero(void *to, u64 size) { __builtin_memset(to, 0, size); }

FALLBACK void explicit_bzero(void *to, u64 size) {
  for (u64 n = 0; n < size; n++) ((volatile u8 *)to)[n] = 0;
}

FALLBACK void *memrchr(const void *bytes, int byte, u64 size) {
  while (size-- > 0)
    if (((const u8 *)bytes)[size] == u8(byte)) return (u8 *)bytes + size;
  return nullptr;
}

FALLBACK char *strndup(const char *text, u64 limit) {
  u64 length = strnlen(text, limit);
  char *copy = (char *)malloc(length + 1);
  if (copy) *(char *)mempcpy(copy, text, length) = 0;
  return copy;
}

FALLBACK char *strdup(const char *text) { return strndup(text, ~0ul); }

FALLBACK void __chk_fail() { __offlink_fail("buffer overflow detected"); }
FALLBACK void __stack_chk_fail() { __offlink_fail("stack smashing detected"); }

INLINE u64 within(u64 size, u64 room) {
  if (size > room) __offlink_fail("buffer overflow detected");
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
