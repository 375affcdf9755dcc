// <ctype.h> in the C locale, and the tables that glibc's macros read.
// Provides: isupper islower isalpha isdigit isxdigit isspace isprint isgraph isblank iscntrl ispunct isalnum
// Provides: tolower toupper __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc strcasecmp strncasecmp
#include "../base/basics.h"

namespace {

// In the order of glibc's bits.
enum Class { UPPER, LOWER, ALPHA, DIGIT, XDIGIT, SPACE, PRINT, GRAPH, BLANK, CNTRL, PUNCT, ALNUM, CLASSES };

INLINE constexpr bool is_in(Class wanted, int c) {
  auto between = [c](int first, int last) { return c >= first && c <= last; };
  bool upper = between('A', 'Z'), lower = between('a', 'z'), digit = between('0', '9'), graph = between('!', '~');
  switch (wanted) {
  case UPPER: return upper;
  case LOWER: return lower;
  case ALPHA: return upper || lower;
  case DIGIT: return digit;
  case XDIGIT: return digit || between('a', 'f') || between('A', 'F');
  case SPACE: return c == ' ' || between('\t', '\r');
  case PRINT: return graph || c == ' ';
  case GRAPH: return graph;
  case BLANK: return c == ' ' || c == '\t';
  case CNTRL: return between(0, 31) || c == 127;
  case PUNCT: return graph && !upper && !lower && !digit;
  default: return upper || lower || digit;
  }
}

// A negative char other than EOF stands for the unsigned char with the same bits.
constexpr int unsigned_of(int c) { return c >= -128 && c < -1 ? c + 256 : c; }
constexpr int lowered(int c) { return is_in(UPPER, c) ? c + 'a' - 'A' : unsigned_of(c); }
constexpr int raised(int c) { return is_in(LOWER, c) ? c + 'A' - 'a' : unsigned_of(c); }

// glibc keeps the bits in big-endian order.
constexpr u16 classes_of(int c) {
  u16 bits = 0;
  for (int each = 0; each < CLASSES; each++) bits |= is_in(Class(each), c) << each;
  return __builtin_bswap16(bits);
}

// For signed and unsigned chars alike.
template <class T> struct Table {
  T entries[384];
  constexpr Table(T (*entry)(int)) : entries() {
    for (int c = -128; c < 256; c++) entries[c + 128] = entry(c);
  }
};

} // namespace

#define DEFINE_TABLE(name, T, entry)                                                                                   \
  FALLBACK const T *const *name() {                                                                                    \
    static constexpr Table<T> table(entry);                                                                            \
    static const T *const middle = table.entries + 128;                                                                \
    return &middle;                                                                                                    \
  }
DEFINE_TABLE(__ctype_b_loc, u16, classes_of)
DEFINE_TABLE(__ctype_tolower_loc, int, lowered)
DEFINE_TABLE(__ctype_toupper_loc, int, raised)

#define TEST(name, wanted)                                                                                             \
  FALLBACK int name(int c) { return is_in(wanted, c); }
TEST(isupper, UPPER) TEST(islower, LOWER) TEST(isalpha, ALPHA) TEST(isdigit, DIGIT) TEST(isxdigit, XDIGIT)
TEST(isspace, SPACE) TEST(isprint, PRINT) TEST(isgraph, GRAPH) TEST(isblank, BLANK) TEST(iscntrl, CNTRL)
TEST(ispunct, PUNCT) TEST(isalnum, ALNUM)

FALLBACK int tolower(int c) { return lowered(c); }
FALLBACK int toupper(int c) { return raised(c); }

FALLBACK int strncasecmp(const char *left, const char *right, u64 limit) {
  for (u64 n = 0; n < limit; n++)
    if (int order = lowered(u8(left[n])) - lowered(u8(right[n])); order != 0 || !left[n]) return order;
  return 0;
}

FALLBACK int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, ~0ul); }
