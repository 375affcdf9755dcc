// MAXLOC, MINLOC and FINDLOC. Positions count from one, and zero means that there is none.
// Provides: _FortranAM[ai][xn]locInteger[1248] _FortranAM[ai][xn]locReal[48] _FortranAM[ai][xn]locDim _FortranAFindloc*
#include "numbers.h"

namespace {

// A NaN counts only where all elements are.
OUT_OF_LINE i64 place_of_extreme(Line line, bool is_largest, bool takes_last, Source source) {
  i64 found = 0;
  with_type_of<false>(line.array, source, [&]<class T>(T best) {
    line.for_each([&](u8 *place, i64 position) {
      T next = number_at<T>(line.array, place);
      bool wins = best != best ? takes_last || next == next : next == best ? takes_last : is_largest ? next > best : next < best;
      if (found == 0 || wins) found = position + 1, best = next;
    });
  });
  return found;
}

INLINE bool equals(const Descriptor &array, const u8 *place, const Descriptor &wanted) {
  Category category = array.category();
  if (category == CHARACTER) {
    auto byte = [](const Descriptor &text, const u8 *start, u64 n) {
      return n < text.element_bytes ? start[n] : n & (text.character_bytes() - 1) ? 0 : ' ';
    };
    for (u64 n = 0; n < max(array.element_bytes, wanted.element_bytes); n++)
      if (byte(array, place, n) != byte(wanted, wanted.base, n)) return false;
    return true;
  }
  if (category == LOGICAL) return !number_at<i64>(array, place) == !number_at<i64>(wanted, wanted.base);
  if (category == INTEGER && wanted.category() == INTEGER) return number_at<i64>(array, place) == number_at<i64>(wanted, wanted.base);
  return number_at<Complex<double>>(array, place) == number_at<Complex<double>>(wanted, wanted.base);
}

OUT_OF_LINE i64 place_of(Line line, const Descriptor &wanted, bool takes_last, Source source) {
  if (wanted.category() != CHARACTER) require_usual_kind(line.array, source), require_usual_kind(wanted, source);
  i64 found = 0;
  line.for_each([&](u8 *place, i64 position) {
    if ((found == 0 || takes_last) && equals(line.array, place, wanted)) found = position + 1;
  });
  return found;
}

OUT_OF_LINE void give_subscripts(Descriptor &result, const Descriptor &array, i64 position, int kind, Source source) {
  result.make_result(1, type_code(INTEGER, kind), kind, nullptr, source, [&](int) { return array.rank; });
  for (i64 n = 0, before = position - 1; n < array.rank; n++) {
    set_integer(result.base + n * kind, kind, position > 0 ? before % array.extent(n) + 1 : 0);
    if (position > 0) before /= array.extent(n);
  }
}

} // namespace

#define OPTIONS SOURCE, const Descriptor *mask, bool takes_last
#define INTEGER_LINES result, type_code(INTEGER, kind), kind, {array, mask}, dimension, HERE

#define DEFINE_WHOLE(name, is_largest)                                                                                 \
  FALLBACK void name(Descriptor &result, const Descriptor &array, int kind, OPTIONS) {                                 \
    give_subscripts(result, array, place_of_extreme({array, mask}, is_largest, takes_last, HERE), kind, HERE);         \
  }
#define DEFINE_EXTREME(name, is_largest)                                                                               \
  DEFINE_WHOLE(name##Integer1, is_largest) DEFINE_WHOLE(name##Integer2, is_largest)                                    \
  DEFINE_WHOLE(name##Integer4, is_largest) DEFINE_WHOLE(name##Integer8, is_largest)                                    \
  DEFINE_WHOLE(name##Real4, is_largest) DEFINE_WHOLE(name##Real8, is_largest)                                          \
  FALLBACK void name##Dim(Descriptor &result, const Descriptor &array, int kind, int dimension, OPTIONS) {             \
    reduce_lines(INTEGER_LINES, [&](Line each) { return place_of_extreme(each, is_largest, takes_last, HERE); });      \
  }
DEFINE_EXTREME(_FortranAMaxloc, true)
DEFINE_EXTREME(_FortranAMinloc, false)

FALLBACK void _FortranAFindloc(Descriptor &result, const Descriptor &array, const Descriptor &wanted, int kind, OPTIONS) {
  give_subscripts(result, array, place_of({array, mask}, wanted, takes_last, HERE), kind, HERE);
}

FALLBACK void _FortranAFindlocDim(Descriptor &result, const Descriptor &array, const Descriptor &wanted, int kind,
                                  int dimension, OPTIONS) {
  reduce_lines(INTEGER_LINES, [&](Line each) { return place_of(each, wanted, takes_last, HERE); });
}
