// The functions of <math.h> under their plain names, for code compiled without the vendor's math library.
// offlink also turns the intrinsics that a back end lacks into calls of these. Each has a form for floats too.
// Provides: sin(f) cos(f) tan(f) asin(f) acos(f) atan(f) atan2(f) sinh(f) cosh(f) tanh(f) asinh(f) acosh(f) atanh(f)
// Provides: exp(f) exp2(f) exp10(f) expm1(f) log(f) log2(f) log10(f) log1p(f) logb(f) sqrt(f) cbrt(f) pow(f) hypot(f)
// Provides: fma(f) ldexp(f) scalbn(f) erf(f) erfc(f) tgamma(f) lgamma(f) j0(f) j1(f) y0(f) y1(f) ceil(f) floor(f)
// Provides: trunc(f) round(f) rint(f) nearbyint(f) fmod(f) remainder(f) fabs(f) fmin(f) fmax(f) fdim(f) copysign(f)
// Provides: nextafter(f) sinpi(f) cospi(f) erfcx(f) ilogb(f) remquo(f) roundeven(f) sincos(f) frexp(f) modf(f) scalbln(f)
// Provides: lround(f) llround(f) lrint(f) llrint(f) nan(f)
// Provides: __oclc_daz_opt __oclc_finite_only_opt __oclc_unsafe_math_opt __oclc_correctly_rounded_sqrt32
// Provides: __oclc_ISA_version
#include "floats.h"

#ifdef __NVPTX__
#define IN_DOUBLE(name) __nv_##name
#define IN_FLOAT(name) __nv_##name##f
using OwnInteger = int;
#else
#define IN_DOUBLE(name) __ocml_##name##_f64
#define IN_FLOAT(name) __ocml_##name##_f32
using OwnInteger = PRIVATE int;

// The library's switches, as clang sets them without fast-math flags.
#define SWITCH extern "C" [[gnu::weak]] const __attribute__((address_space(4)))
SWITCH bool __oclc_daz_opt = false;
SWITCH bool __oclc_finite_only_opt = false;
SWITCH bool __oclc_unsafe_math_opt = false;
SWITCH bool __oclc_correctly_rounded_sqrt32 = true;
SWITCH i32 __oclc_ISA_version = ISA_VERSION;
#endif

#define FORWARD(T, name, vendors, parameters, arguments)                                                               \
  extern "C" T vendors parameters;                                                                                     \
  FALLBACK T name parameters { return vendors arguments; }
#define BOTH(name, PARAMETERS, arguments)                                                                              \
  FORWARD(double, name, IN_DOUBLE(name), PARAMETERS(double), arguments)                                                \
  FORWARD(float, name##f, IN_FLOAT(name), PARAMETERS(float), arguments)
#define X(T) (T x)
#define X_Y(T) (T x, T y)
#define X_Y_Z(T) (T x, T y, T z)
#define X_N(T) (T x, int n)

#define UNARY(name) BOTH(name, X, (x))
#define BINARY(name) BOTH(name, X_Y, (x, y))
#define TERNARY(name) BOTH(name, X_Y_Z, (x, y, z))
#define SCALING(name) BOTH(name, X_N, (x, n))

UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) BINARY(atan2)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb)
UNARY(sqrt) UNARY(cbrt) BINARY(pow) BINARY(hypot) TERNARY(fma) SCALING(ldexp) SCALING(scalbn)
UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma) UNARY(j0) UNARY(j1) UNARY(y0) UNARY(y1)
UNARY(ceil) UNARY(floor) UNARY(trunc) UNARY(round) UNARY(rint) UNARY(nearbyint) BINARY(fmod) BINARY(remainder)
UNARY(fabs) BINARY(fmin) BINARY(fmax) BINARY(fdim) BINARY(copysign) BINARY(nextafter)
UNARY(sinpi) UNARY(cospi) UNARY(erfcx)

// Those that the vendors' libraries lack, or have with other parameters.
#define DEFINE_OTHERS(T, f, VENDORS)                                                                                   \
  extern "C" int VENDORS(ilogb)(T);                                                                                    \
  extern "C" T VENDORS(remquo)(T, T, OwnInteger *);                                                                    \
  FALLBACK int ilogb##f(T x) { return VENDORS(ilogb)(x); }                                                             \
  FALLBACK T remquo##f(T x, T y, int *quotient) {                                                                      \
    int own;                                                                                                           \
    T rest = VENDORS(remquo)(x, y, (OwnInteger *)&own);                                                                \
    return *quotient = own, rest;                                                                                      \
  }                                                                                                                    \
  FALLBACK T roundeven##f(T x) { return __builtin_rint##f(x); }                                                        \
  FALLBACK void sincos##f(T x, T *sine, T *cosine) { *sine = VENDORS(sin)(x), *cosine = VENDORS(cos)(x); }             \
  FALLBACK T frexp##f(T x, int *exponent) { return split(x, *exponent); }                                              \
  FALLBACK T modf##f(T x, T *whole) {                                                                                  \
    *whole = __builtin_trunc##f(x);                                                                                    \
    return __builtin_copysign##f(__builtin_isinf(x) ? 0 : x - *whole, x);                                              \
  }                                                                                                                    \
  FALLBACK T scalbln##f(T x, i64 n) { return scaled(x, n); }                                                           \
  FALLBACK i64 lround##f(T x) { return __builtin_round##f(x); }                                                        \
  FALLBACK long long llround##f(T x) { return __builtin_round##f(x); }                                                 \
  FALLBACK i64 lrint##f(T x) { return __builtin_rint##f(x); }                                                          \
  FALLBACK long long llrint##f(T x) { return __builtin_rint##f(x); }                                                   \
  FALLBACK T nan##f(const char *) { return __builtin_nan##f(""); }
DEFINE_OTHERS(double, , IN_DOUBLE)
DEFINE_OTHERS(float, f, IN_FLOAT)
