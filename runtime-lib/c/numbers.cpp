// The integer functions of <stdlib.h>, and errno, which all threads share.
// Provides: abs labs llabs imaxabs div ldiv lldiv atoi atol atoll strtol strtoll strtoul strtoull __isoc23_strto*
// Provides: __errno_location
#include "../base/support.h"

FALLBACK int *__errno_location() {
  static int number;
  return &number;
}

#define DEFINE_INTEGER(T, prefix)                                                                                      \
  struct prefix##div_t { T quotient, remainder; };                                                                     \
  FALLBACK T prefix##abs(T x) { return x < 0 ? -x : x; }                                                               \
  FALLBACK prefix##div_t prefix##div(T x, T y) { return {x / y, x % y}; }
DEFINE_INTEGER(int, )
DEFINE_INTEGER(long, l)
DEFINE_INTEGER(long long, ll)
FALLBACK i64 imaxabs(i64 x) { return labs(x); }

INLINE int digit_of(char character) {
  if (character >= '0' && character <= '9') return character - '0';
  char lower = character | ' ';
  return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : 36;
}

// C23 has added the prefix 0b.
OUT_OF_LINE u64 parse(const char *text, char **end, int base, bool is_signed, bool is_c23) {
  constexpr int INVALID = 22, OUT_OF_RANGE = 34;
  if (base < 0 || base == 1 || base > 36) return *__errno_location() = INVALID, 0;
  const char *next = opaque(text);
  while (*next == ' ' || (*next >= '\t' && *next <= '\r')) next++;
  bool is_negative = *next == '-';
  next += is_negative || *next == '+';
  int marked = *next != '0' ? 0 : (next[1] | ' ') == 'x' ? 16 : is_c23 && (next[1] | ' ') == 'b' ? 2 : 0;
  if (marked && (base == 0 || base == marked) && digit_of(next[2]) < marked) base = marked, next += 2;
  if (base == 0) base = *next == '0' ? 8 : 10;

  u64 value = 0, most = is_signed ? (~0ul >> 1) + is_negative : ~0ul;
  bool overflows = false;
  for (; digit_of(*next) < base; text = ++next) {
    overflows |= value > (most - digit_of(*next)) / base;
    value = value * base + digit_of(*next);
  }
  if (end) *end = (char *)text;
  if (overflows) return *__errno_location() = OUT_OF_RANGE, most;
  return is_negative ? -value : value;
}

#define DEFINE_PARSER(T, name)                                                                                         \
  FALLBACK T name(const char *text, char **end, int base) { return parse(text, end, base, (T)-1 < 0, false); }         \
  FALLBACK T __isoc23_##name(const char *text, char **end, int base) { return parse(text, end, base, (T)-1 < 0, true); }
DEFINE_PARSER(long, strtol)
DEFINE_PARSER(long long, strtoll)
DEFINE_PARSER(unsigned long, strtoul)
DEFINE_PARSER(unsigned long long, strtoull)
FALLBACK int atoi(const char *text) { return strtol(text, nullptr, 10); }
FALLBACK long atol(const char *text) { return strtol(text, nullptr, 10); }
FALLBACK long long atoll(const char *text) { return strtol(text, nullptr, 10); }
