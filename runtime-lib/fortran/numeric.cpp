// The numeric intrinsics that flang does not expand.
// Provides: _FortranAModReal[48] _FortranAModuloReal[48] _FortranAModInteger[1248] _FortranAModuloInteger[1248]
// Provides: _FortranAExponent[48]_[48] _FortranAFraction[48] _FortranASpacing[48] _FortranARRSpacing[48]
// Provides: _FortranASetExponent[48] _FortranAScale[48] _FortranAErfcScaled[48] _FortranAFPow[48][ik] _FortranA[cz]pow[ik]
// Provides: _FortranAMapException feraiseexcept
#include "../math/floats.h"
#include "descriptor.h"

// Under their own names, clang would take these for an instruction that GPUs only approximate.
double exact_rest(double, double) __asm__("fmod");
float exact_rest(float, float) __asm__("fmodf");
extern "C" double erfcx(double);
extern "C" float erfcxf(float);

template <class T> constexpr int DIGITS = sizeof(T) == 8 ? 53 : 24;
template <class T> constexpr T TINY = sizeof(T) == 8 ? __DBL_MIN__ : __FLT_MIN__;

// MODULO's result has the sign of the divisor, where MOD's has that of the dividend.
template <class T> INLINE T floored(T rest, T divisor) { return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest; }

template <class T> INLINE T fraction(T x) {
  int exponent;
  return is_infinite(x) ? T(NOT_A_NUMBER) : split(x, exponent);
}

template <class Result, class T> INLINE Result exponent_of(T x) {
  int exponent;
  split(x, exponent);
  return is_finite(x) ? exponent : ~0ul >> (65 - 8 * sizeof(Result));
}

template <class T> INLINE T spacing(T x) {
  if (!is_finite(x)) return T(NOT_A_NUMBER);
  return x == 0 ? TINY<T> : max(scaled(T(1), exponent_of<int>(x) - DIGITS<T>), TINY<T>);
}

#define DEFINE_REAL(T, kind, f, letter)                                                                                \
  FALLBACK T _FortranAModReal##kind(T x, T p, SOURCE) {                                                                \
    HERE.require(p != 0, "MOD or MODULO with P = 0");                                                                  \
    return exact_rest(x, p);                                                                                           \
  }                                                                                                                    \
  FALLBACK T _FortranAModuloReal##kind(T x, T p, SOURCE) {                                                             \
    return is_infinite(p) ? T(NOT_A_NUMBER) : floored(_FortranAModReal##kind(x, p, file, line), p);                    \
  }                                                                                                                    \
  FALLBACK i32 _FortranAExponent##kind##_4(T x) { return exponent_of<i32>(x); }                                        \
  FALLBACK i64 _FortranAExponent##kind##_8(T x) { return exponent_of<i64>(x); }                                        \
  FALLBACK T _FortranAFraction##kind(T x) { return fraction(x); }                                                      \
  FALLBACK T _FortranASpacing##kind(T x) { return spacing(x); }                                                        \
  FALLBACK T _FortranARRSpacing##kind(T x) { return scaled(magnitude(fraction(x)), DIGITS<T>); }                       \
  FALLBACK T _FortranASetExponent##kind(T x, i64 exponent) { return scaled(fraction(x), exponent); }                   \
  FALLBACK T _FortranAScale##kind(T x, i64 exponent) { return scaled(x, exponent); }                                   \
  FALLBACK T _FortranAErfcScaled##kind(T x) { return erfcx##f(x); }                                                    \
  FALLBACK T _FortranAFPow##kind##i(T x, i32 n) { return raised_to(x, n); }                                            \
  FALLBACK T _FortranAFPow##kind##k(T x, i64 n) { return raised_to(x, n); }                                            \
  FALLBACK T _Complex _FortranA##letter##powi(T _Complex z, i32 n) { return raised_to(z, n); }                         \
  FALLBACK T _Complex _FortranA##letter##powk(T _Complex z, i64 n) { return raised_to(z, n); }
DEFINE_REAL(float, 4, f, c)
DEFINE_REAL(double, 8, , z)

#define DEFINE_INTEGER(T, kind)                                                                                        \
  FALLBACK T _FortranAModInteger##kind(T x, T p, SOURCE) {                                                             \
    HERE.require(p != 0, "MOD or MODULO with P = 0");                                                                  \
    return x % p;                                                                                                      \
  }                                                                                                                    \
  FALLBACK T _FortranAModuloInteger##kind(T x, T p, SOURCE) { return floored(_FortranAModInteger##kind(x, p, file, line), p); }
DEFINE_INTEGER(i8, 1)
DEFINE_INTEGER(i16, 2)
DEFINE_INTEGER(i32, 4)
DEFINE_INTEGER(i64, 8)

// NEAREST raises floating-point exceptions, which GPUs do not record. flang declares the second without a result.
FALLBACK u32 _FortranAMapException(u32) { return 0; }
FALLBACK void feraiseexcept(int) {}
