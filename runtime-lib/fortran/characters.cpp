// The intrinsics of strings. Positions count from one, and zero means that there is none.
// Provides: _FortranACharacterCompareScalar[124] _FortranALenTrim[124] _FortranAIndex[124] _FortranAScan[124]
// Provides: _FortranAVerify[124] _FortranATrim _FortranAAdjust[lr] _FortranARepeat
#include "descriptor.h"

namespace {

// The shorter string is padded with blanks.
template <class Char> INLINE int compare(const Char *left, const Char *right, u64 left_length, u64 right_length) {
  for (u64 n = 0; n < max(left_length, right_length); n++) {
    Char a = n < left_length ? left[n] : ' ', b = n < right_length ? right[n] : ' ';
    if (a != b) return a < b ? -1 : 1;
  }
  return 0;
}

template <class Test> INLINE u64 search(u64 places, bool backwards, Test test) {
  for (u64 n = 0; n < places; n++)
    if (u64 place = backwards ? places - 1 - n : n; test(place)) return place + 1;
  return 0;
}

template <class Char> INLINE bool has(const Char *set, u64 size, Char wanted) {
  return search(size, false, [&](u64 n) { return set[n] == wanted; });
}

// The bytes of blanks at one end.
INLINE u64 margin(const Descriptor &strings, const u8 *text, bool is_at_end) {
  u64 width = strings.character_bytes(), length = strings.element_bytes / width;
  u64 found = search(length, is_at_end, [&](u64 n) { return integer_at(text + n * width, width) != ' '; });
  return (found == 0 ? length : is_at_end ? length - found : found - 1) * width;
}

OUT_OF_LINE void adjust(Descriptor &result, const Descriptor &strings, bool to_right, Source source) {
  result.make_like(strings, strings.rank, source, [&](int n) { return strings.extent(n); });
  for (i64 n = 0, count = strings.count(); n < count; n++) {
    u8 *to = result.at(n), *from = strings.at(n);
    u64 blanks = margin(strings, from, to_right), kept = strings.element_bytes - blanks;
    move(to_right ? to + blanks : to, to_right ? from : from + blanks, kept);
    blank(to_right ? to : to + kept, blanks, strings.character_bytes());
  }
}

INLINE void repeat(Descriptor &result, const Descriptor &text, u64 bytes, u64 copies, Source source) {
  result.make_result(0, text.type, bytes * copies, nullptr, source, [](int) { return 0; });
  for (u64 n = 0; n < copies; n++) move(result.base + n * bytes, text.base, bytes);
}

} // namespace

#define SEARCH(Char) const Char *text, u64 length, const Char *other, u64 size, bool backwards
#define DEFINE_KIND(Char, kind)                                                                                        \
  FALLBACK int _FortranACharacterCompareScalar##kind(const Char *left, const Char *right, u64 length, u64 size) {      \
    return compare(left, right, length, size);                                                                         \
  }                                                                                                                    \
  FALLBACK u64 _FortranALenTrim##kind(const Char *text, u64 length) {                                                  \
    return search(length, true, [&](u64 n) { return text[n] != ' '; });                                                \
  }                                                                                                                    \
  FALLBACK u64 _FortranAIndex##kind(SEARCH(Char)) {                                                                    \
    u64 places = size > length ? 0 : length - size + 1;                                                                \
    return search(places, backwards, [&](u64 n) { return compare(text + n, other, size, size) == 0; });                \
  }                                                                                                                    \
  FALLBACK u64 _FortranAScan##kind(SEARCH(Char)) {                                                                     \
    return search(length, backwards, [&](u64 n) { return has(other, size, text[n]); });                                \
  }                                                                                                                    \
  FALLBACK u64 _FortranAVerify##kind(SEARCH(Char)) {                                                                   \
    return search(length, backwards, [&](u64 n) { return !has(other, size, text[n]); });                               \
  }
DEFINE_KIND(u8, 1)
DEFINE_KIND(u16, 2)
DEFINE_KIND(u32, 4)

FALLBACK void _FortranAAdjustl(Descriptor &result, const Descriptor &strings, SOURCE) { adjust(result, strings, false, HERE); }
FALLBACK void _FortranAAdjustr(Descriptor &result, const Descriptor &strings, SOURCE) { adjust(result, strings, true, HERE); }

FALLBACK void _FortranATrim(Descriptor &result, const Descriptor &text, SOURCE) {
  repeat(result, text, text.element_bytes - margin(text, text.base, true), 1, HERE);
}

FALLBACK void _FortranARepeat(Descriptor &result, const Descriptor &text, i64 copies, SOURCE) {
  HERE.require(copies >= 0, "REPEAT's NCOPIES= is negative");
  repeat(result, text, text.element_bytes, copies, HERE);
}
