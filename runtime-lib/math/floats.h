// Taking floats apart, with no help from the vendor's library.
#pragma once

#include "../base/basics.h"

constexpr double INFINITE = __builtin_inf(), NOT_A_NUMBER = __builtin_nan("");

template <class T> INLINE T magnitude(T x) { return __builtin_elementwise_abs(x); }
template <class T> INLINE T with_sign(T x, decltype(x) sign) { return __builtin_elementwise_copysign(x, sign); }
template <class T> INLINE bool is_nan(T x) { return __builtin_isnan(x); }
template <class T> INLINE bool is_infinite(T x) { return __builtin_isinf(x); }
template <class T> INLINE bool is_finite(T x) { return __builtin_isfinite(x); }

// The builtin would call ldexp, for the sake of errno.
double times_power_of_two(double, int) __asm__("llvm.ldexp.f64.i32");
float times_power_of_two(float, int) __asm__("llvm.ldexp.f32.i32");

template <class T> INLINE T scaled(T x, i64 exponent) { return times_power_of_two(x, max(min(exponent, 4096l), -4096l)); }

// As frexp.
template <class T> INLINE T split(T x, int &exponent) {
  exponent = 0;
  if (!is_finite(x)) return x;
  if constexpr (sizeof x == sizeof(float)) return __builtin_frexpf(x, &exponent);
  else return __builtin_frexp(x, &exponent);
}

// By squaring, from the exponent's lowest bit up.
template <class T> INLINE T raised_to(T base, i64 exponent) {
  T result = 1;
  for (u64 bits = exponent < 0 ? -u64(exponent) : exponent;; base *= base) {
    if (bits & 1) result *= base;
    if ((bits >>= 1) == 0) return exponent < 0 ? T(1) / result : result;
  }
}
