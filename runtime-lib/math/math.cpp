// The functions of <math.h> under their plain names, for code compiled without the vendor's math library.
// It is a module of its own, linked with that library only where such a call is left.
#include "../base/abi.h"

#ifdef __NVPTX__
#define IN_DOUBLE(name) __nv_##name
#define IN_FLOAT(name) __nv_##name##f
#else
#define IN_DOUBLE(name) __ocml_##name##_f64
#define IN_FLOAT(name) __ocml_##name##_f32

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

// offlink finds the names here by their parentheses.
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
