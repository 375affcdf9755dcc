// What POSIX and GNU add to <string.h>.
// Provides: mempcpy stpcpy stpncpy bzero explicit_bzero memrchr strdup strndup
#include "../base/basics.h"

extern "C" u64 strlen(const char *);
extern "C" u64 strnlen(const char *, u64);
extern "C" char *strncpy(char *, const char *, u64);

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
