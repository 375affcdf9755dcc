// The functions of <string.h> that need no locale and no state. The OpenMP runtime holds this file too.
// Provides: memcpy memmove memset memcmp bcmp memchr strnlen strlen strncmp strcmp strcpy strncpy strncat strcat
// Provides: strchr strrchr strstr strspn strcspn strpbrk
#include "../base/basics.h"

// Both back ends expand the builtins in place.
FALLBACK void *memcpy(void *to, const void *from, u64 size) { return __builtin_memcpy(to, from, size); }
FALLBACK void *memmove(void *to, const void *from, u64 size) { return __builtin_memmove(to, from, size); }
FALLBACK void *memset(void *to, int byte, u64 size) { return __builtin_memset(to, byte, size); }

FALLBACK int memcmp(const void *left, const void *right, u64 size) {
  for (u64 n = 0; n < size; n++)
    if (int difference = ((const u8 *)left)[n] - ((const u8 *)right)[n]) return difference;
  return 0;
}

FALLBACK int bcmp(const void *left, const void *right, u64 size) { return memcmp(left, right, size); }

FALLBACK void *memchr(const void *bytes, int byte, u64 size) {
  for (u64 n = 0; n < size; n++)
    if (((const u8 *)bytes)[n] == u8(byte)) return (u8 *)bytes + n;
  return nullptr;
}

FALLBACK u64 strnlen(const char *text, u64 limit) {
  u64 length = 0;
  while (length < limit && text[length]) length++;
  return length;
}

FALLBACK u64 strlen(const char *text) { return strnlen(text, ~0ul); }

FALLBACK int strncmp(const char *left, const char *right, u64 limit) {
  for (u64 n = 0; n < limit; n++)
    if (left[n] != right[n] || !left[n]) return u8(left[n]) - u8(right[n]);
  return 0;
}

FALLBACK int strcmp(const char *left, const char *right) { return strncmp(left, right, ~0ul); }
FALLBACK char *strcpy(char *to, const char *from) { return (char *)memcpy(to, from, strlen(from) + 1); }

FALLBACK char *strncpy(char *to, const char *from, u64 size) {
  u64 length = strnlen(from, size);
  memset(to + length, 0, size - length);
  return (char *)memcpy(to, from, length);
}

FALLBACK char *strncat(char *to, const char *from, u64 limit) {
  char *end = to + strlen(to);
  u64 length = strnlen(from, limit);
  memcpy(end, from, length);
  end[length] = 0;
  return to;
}

FALLBACK char *strcat(char *to, const char *from) { return strncat(to, from, ~0ul); }
FALLBACK char *strchr(const char *text, int wanted) { return (char *)memchr(text, wanted, strlen(text) + 1); }

FALLBACK char *strrchr(const char *text, int wanted) {
  for (u64 n = strlen(text) + 1; n-- > 0;)
    if (text[n] == char(wanted)) return (char *)text + n;
  return nullptr;
}

FALLBACK char *strstr(const char *text, const char *wanted) {
  for (u64 length = strlen(wanted); strncmp(text, wanted, length) != 0; text++)
    if (!*text) return nullptr;
  return (char *)text;
}

INLINE u64 span(const char *text, const char *set, bool inside) {
  u64 length = 0;
  while (text[length] && (strchr(set, text[length]) != nullptr) == inside) length++;
  return length;
}

FALLBACK u64 strspn(const char *text, const char *set) { return span(text, set, true); }
FALLBACK u64 strcspn(const char *text, const char *set) { return span(text, set, false); }

FALLBACK char *strpbrk(const char *text, const char *set) {
  text += strcspn(text, set);
  return *text ? (char *)text : nullptr;
}
