// DOT_PRODUCT and MATMUL, of operands of any two types.
// Provides: _FortranADotProduct* _FortranACppDotProductComplex[48] _FortranAMatmul*
#include "numbers.h"

namespace {

// A row or a column.
struct Vector {
  const Descriptor &array;
  int dimension = 0;
  i64 number = 0;

  i64 length() const { return array.extent(dimension); }
  u8 *start() const { return array.base + (array.rank == 2 ? number * array.dimensions[1 - dimension].stride : 0); }
};

// Logicals multiply with "and" and add with "or".
template <class T> OUT_OF_LINE T inner_product(Vector left, Vector right, bool conjugates, Source source) {
  source.require(left.length() == right.length(), "the operands of DOT_PRODUCT or MATMUL do not fit each other");
  T total = 0;
  u8 *a = left.start(), *b = right.start();
  i64 a_stride = left.array.dimensions[left.dimension].stride, b_stride = right.array.dimensions[right.dimension].stride;
#pragma nounroll
  for (i64 n = left.length(); n > 0; n--, a += a_stride, b += b_stride) {
    if constexpr (__is_same(T, bool)) {
      total |= number_at<i64>(left.array, a) && number_at<i64>(right.array, b);
    } else {
      T factor = number_at<T>(left.array, a);
      if constexpr (IS_COMPLEX<T>) factor.y = conjugates ? -factor.y : factor.y;
      total = total + factor * number_at<T>(right.array, b);
    }
  }
  return total;
}

template <class T>
OUT_OF_LINE void multiply(Descriptor &result, i8 type, u64 bytes, const Descriptor &left, const Descriptor &right,
                          bool transposes, Source source) {
  int across = left.rank == 2 && !transposes;
  i64 rows = left.rank == 2 ? left.extent(1 - across) : 1, columns = right.rank == 2 ? right.extent(1) : 1;
  result.make_result(left.rank + right.rank - 2, type, bytes, nullptr, source,
                     [&](int n) { return n == 0 && left.rank == 2 ? rows : columns; });
  u8 *place = result.base;
  for (i64 column = 0; column < columns; column++) {
#pragma nounroll
    for (i64 row = 0; row < rows; row++, place += bytes) {
      T value = inner_product<T>({left, across, row}, {right, 0, column}, false, source);
      if constexpr (__is_same(T, bool)) set_integer(place, bytes, value);
      else set_number(place, bytes, value);
    }
  }
}

// The result has the higher category, and the larger kind of those that are no integers, if any is not.
template <Category LEFT, int LEFT_KIND, Category RIGHT, int RIGHT_KIND>
INLINE void matmul(Descriptor &result, const Descriptor &left, const Descriptor &right, bool transposes, Source source) {
  constexpr Category CATEGORY = LEFT > RIGHT ? LEFT : RIGHT;
  constexpr int KIND = (LEFT == INTEGER) != (RIGHT == INTEGER) ? (LEFT == INTEGER ? RIGHT_KIND : LEFT_KIND)
                       : LEFT_KIND > RIGHT_KIND                ? LEFT_KIND
                                                               : RIGHT_KIND;
  constexpr auto function = CATEGORY == LOGICAL   ? multiply<bool>
                            : CATEGORY == INTEGER ? multiply<i64>
                            : CATEGORY == REAL    ? (KIND == 4 ? multiply<float> : multiply<double>)
                                                  : (KIND == 4 ? multiply<Complex<float>> : multiply<Complex<double>>);
  function(result, type_code(CATEGORY, KIND), bytes_of_kind(CATEGORY, KIND), left, right, transposes, source);
}

} // namespace

#define OPERANDS const Descriptor &left, const Descriptor &right, SOURCE
#define DEFINE_DOT(Result, name, T)                                                                                    \
  FALLBACK Result _FortranADotProduct##name(OPERANDS) { return inner_product<T>({left}, {right}, true, HERE); }
DEFINE_DOT(i8, Integer1, i64) DEFINE_DOT(i16, Integer2, i64) DEFINE_DOT(i32, Integer4, i64) DEFINE_DOT(i64, Integer8, i64)
DEFINE_DOT(float, Real4, float) DEFINE_DOT(double, Real8, double) DEFINE_DOT(bool, Logical, bool)

#define DEFINE_COMPLEX_DOT(kind, T)                                                                                    \
  FALLBACK void _FortranACppDotProductComplex##kind(Complex<T> &result, OPERANDS) {                                    \
    result = inner_product<Complex<T>>({left}, {right}, true, HERE);                                                   \
  }
DEFINE_COMPLEX_DOT(4, float) DEFINE_COMPLEX_DOT(8, double)

// An entry's name spells the types of both operands.
#define DEFINE_MATMUL(...) DEFINE_PAIR(__VA_ARGS__)
#define DEFINE_PAIR(A, A_CATEGORY, a, B, B_CATEGORY, b)                                                                \
  FALLBACK void _FortranAMatmul##A##a##B##b(Descriptor &result, OPERANDS) {                                            \
    matmul<A_CATEGORY, a, B_CATEGORY, b>(result, left, right, false, HERE);                                            \
  }                                                                                                                    \
  FALLBACK void _FortranAMatmulTranspose##A##a##B##b(Descriptor &result, OPERANDS) {                                   \
    matmul<A_CATEGORY, a, B_CATEGORY, b>(result, left, right, true, HERE);                                             \
  }
#define WITH_TWO_KINDS(B, CATEGORY, ...) DEFINE_MATMUL(__VA_ARGS__, B, CATEGORY, 4) DEFINE_MATMUL(__VA_ARGS__, B, CATEGORY, 8)
#define WITH_FOUR_KINDS(B, CATEGORY, ...)                                                                              \
  DEFINE_MATMUL(__VA_ARGS__, B, CATEGORY, 1) DEFINE_MATMUL(__VA_ARGS__, B, CATEGORY, 2) WITH_TWO_KINDS(B, CATEGORY, __VA_ARGS__)
#define WITH_NUMBERS(...)                                                                                              \
  WITH_FOUR_KINDS(Integer, INTEGER, __VA_ARGS__) WITH_TWO_KINDS(Real, REAL, __VA_ARGS__)                               \
  WITH_TWO_KINDS(Complex, COMPLEX, __VA_ARGS__)
#define WITH_LOGICALS(kind) WITH_FOUR_KINDS(Logical, LOGICAL, Logical, LOGICAL, kind)
WITH_NUMBERS(Integer, INTEGER, 1) WITH_NUMBERS(Integer, INTEGER, 2) WITH_NUMBERS(Integer, INTEGER, 4)
WITH_NUMBERS(Integer, INTEGER, 8) WITH_NUMBERS(Real, REAL, 4) WITH_NUMBERS(Real, REAL, 8)
WITH_NUMBERS(Complex, COMPLEX, 4) WITH_NUMBERS(Complex, COMPLEX, 8)
WITH_LOGICALS(1) WITH_LOGICALS(2) WITH_LOGICALS(4) WITH_LOGICALS(8)
