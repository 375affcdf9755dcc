// The intrinsics that reduce an array, whole or along a dimension.
// Provides: _FortranASum* _FortranAProduct* _FortranACppSumComplex[48] _FortranACppProductComplex[48] _FortranAM[ai][xn]valDim
// Provides: _FortranAM[ai][xn]valInteger[1248] _FortranAM[ai][xn]valReal[48] _FortranAIAll* _FortranAIAny* _FortranAIParity*
// Provides: _FortranANorm2* _FortranAAll _FortranAAllDim _FortranAAny* _FortranAParity* _FortranACount*
#include "numbers.h"

extern "C" double sqrt(double);

namespace {

// Kahan's sum, which carries each step's rounding error into the next, as the host's library does.
template <class T> struct Total {
  T value = 0, error = 0;

  void add(T term) {
    T corrected = term - error, next = value + corrected;
    if constexpr (!__is_same(T, i64)) error = is_finite(next) ? (next - value) - corrected : 0;
    value = next;
  }
};

template <class T> OUT_OF_LINE T sum(Line line) {
  if constexpr (IS_COMPLEX<T>) {
    Total<decltype(T().x)> x, y;
    line.for_each([&](u8 *place, i64) { x.add(((T *)place)->x), y.add(((T *)place)->y); });
    return {x.value, y.value};
  } else {
    Total<T> total;
    line.for_each([&](u8 *place, i64) { total.add(number_at<T>(line.array, place)); });
    return total.value;
  }
}

template <class T, class Combine> INLINE T fold(Line line, T result, Combine combine) {
  line.for_each([&](u8 *place, i64) { result = combine(result, number_at<T>(line.array, place)); });
  return result;
}

template <class T> OUT_OF_LINE T product(Line line) { return fold(line, T(1), [](T a, T b) { return a * b; }); }

// NaN only if all elements are. Of no elements, it is the number that any other would beat.
template <class T> OUT_OF_LINE T extreme(Line line, bool is_largest) {
  T result;
  if constexpr (__is_same(T, i64)) result = (~0ul >> (65 - 8 * line.array.element_bytes)) ^ -i64(is_largest);
  else result = (is_largest ? -1 : 1) * (sizeof(T) == 8 ? __DBL_MAX__ : __FLT_MAX__);
  bool is_first = true;
  return fold(line, result, [&](T best, T next) {
    bool wins = is_first || best != best || (is_largest ? next > best : next < best);
    return is_first = false, wins ? next : best;
  });
}
template <class T> INLINE T largest(Line line) { return extreme<T>(line, true); }
template <class T> INLINE T smallest(Line line) { return extreme<T>(line, false); }

template <class T> OUT_OF_LINE T all_bits(Line line) { return fold(line, -1l, [](i64 a, i64 b) { return a & b; }); }
template <class T> OUT_OF_LINE T any_bits(Line line) { return fold(line, 0l, [](i64 a, i64 b) { return a | b; }); }
template <class T> OUT_OF_LINE T odd_bits(Line line) { return fold(line, 0l, [](i64 a, i64 b) { return a ^ b; }); }

// The squares are taken relative to the largest element so far, so that none overflows.
OUT_OF_LINE double norm(Line line) {
  double unit = 0, squares = fold(line, 0.0, [&](double squares, double next) {
    if ((next = magnitude(next)) == 0) return squares;
    if (next <= unit) return squares + (next / unit) * (next / unit);
    squares = 1 + squares * (unit / next) * (unit / next);
    return unit = next, squares;
  });
  return unit * sqrt(squares);
}

OUT_OF_LINE i64 count(Line line, bool wanted = true) {
  return fold(line, 0l, [&](i64 total, i64 flag) { return total + ((flag != 0) == wanted); });
}

} // namespace

#define WHOLE const Descriptor &array, SOURCE, int, const Descriptor *mask
#define ALONG Descriptor &result, const Descriptor &array, int dimension, SOURCE
#define LIKE_ARRAY(mask) result, array.type, array.element_bytes, {array, mask}, dimension, HERE

#define DEFINE_WHOLE(Result, name, function, T)                                                                        \
  FALLBACK Result _FortranA##name(WHOLE) { return function<T>({array, mask}); }
#define DEFINE_INTEGERS(name, function)                                                                                \
  DEFINE_WHOLE(i8, name##1, function, i64) DEFINE_WHOLE(i16, name##2, function, i64)                                   \
  DEFINE_WHOLE(i32, name##4, function, i64) DEFINE_WHOLE(i64, name##8, function, i64)
#define DEFINE_NUMERIC(name, function, TAKES_COMPLEX)                                                                  \
  DEFINE_INTEGERS(name##Integer, function)                                                                             \
  DEFINE_WHOLE(float, name##Real4, function, float) DEFINE_WHOLE(double, name##Real8, function, double)                \
  FALLBACK void _FortranA##name##Dim(ALONG, const Descriptor *mask) {                                                  \
    with_type_of<TAKES_COMPLEX>(array, HERE, [&]<class T>(T) { reduce_lines(LIKE_ARRAY(mask), function<T>); });        \
  }
DEFINE_NUMERIC(Sum, sum, true)
DEFINE_NUMERIC(Product, product, true)
DEFINE_NUMERIC(Maxval, largest, false)
DEFINE_NUMERIC(Minval, smallest, false)

#define DEFINE_COMPLEX(name, function, T)                                                                              \
  FALLBACK void _FortranACpp##name(Complex<T> &result, WHOLE) { result = function<Complex<T>>({array, mask}); }
DEFINE_COMPLEX(SumComplex4, sum, float) DEFINE_COMPLEX(ProductComplex4, product, float)
DEFINE_COMPLEX(SumComplex8, sum, double) DEFINE_COMPLEX(ProductComplex8, product, double)

#define DEFINE_BITWISE(name, function)                                                                                 \
  DEFINE_INTEGERS(name, function)                                                                                      \
  FALLBACK void _FortranA##name##Dim(ALONG, const Descriptor *mask) {                                                  \
    require_usual_kind(array, HERE);                                                                                   \
    reduce_lines(LIKE_ARRAY(mask), function<i64>);                                                                     \
  }
DEFINE_BITWISE(IAll, all_bits)
DEFINE_BITWISE(IAny, any_bits)
DEFINE_BITWISE(IParity, odd_bits)

FALLBACK float _FortranANorm2_4(const Descriptor &array, SOURCE, int) { return norm({array}); }
FALLBACK double _FortranANorm2_8(const Descriptor &array, SOURCE, int) { return norm({array}); }

FALLBACK void _FortranANorm2Dim(ALONG) {
  with_type_of<false>(array, HERE, [&]<class T>(T) { reduce_lines(LIKE_ARRAY(nullptr), [](Line each) { return T(norm(each)); }); });
}

#define DEFINE_LOGICAL(name, test)                                                                                     \
  FALLBACK bool _FortranA##name(const Descriptor &array, SOURCE, int) { return [](Line each) { return test; }({array}); } \
  FALLBACK void _FortranA##name##Dim(ALONG) { reduce_lines(LIKE_ARRAY(nullptr), [](Line each) { return i64(test); }); }
DEFINE_LOGICAL(All, count(each, false) == 0)
DEFINE_LOGICAL(Any, count(each) > 0)
DEFINE_LOGICAL(Parity, count(each) % 2 == 1)

FALLBACK i64 _FortranACount(const Descriptor &array, SOURCE, int) { return count({array}); }

FALLBACK void _FortranACountDim(Descriptor &result, const Descriptor &array, int dimension, int kind, SOURCE) {
  reduce_lines(result, type_code(INTEGER, kind), kind, {array}, dimension, HERE, [](Line each) { return count(each); });
}
