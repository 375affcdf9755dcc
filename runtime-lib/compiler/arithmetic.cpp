// The arithmetic that compilers leave to their support library: complex products and quotients, integer powers, and
// conversions of 128-bit integers.
// Provides: __mul[sd]c3 __div[sd]c3 __powi[sd]f2 __floatti[sd]f __floatunti[sd]f __fix[sd]fti __fixuns[sd]fti
#include "../math/floats.h"

using i128 = __int128;
using u128 = unsigned __int128;

// An infinite number's direction: each part becomes one if it is infinite, and else zero.
template <class T> INLINE void to_direction(T &x, T &y) {
  x = with_sign(T(is_infinite(x)), x), y = with_sign(T(is_infinite(y)), y);
}

// Where the plain formulas give no number at all, C still wants an infinity or a zero from an infinite operand.
template <class T> INLINE auto product(T a, T b, T c, T d) {
  T x = a * c - b * d, y = a * d + b * c;
  if (!is_nan(x) || !is_nan(y)) return __builtin_complex(x, y);
  bool left = is_infinite(a) || is_infinite(b), right = is_infinite(c) || is_infinite(d);
  bool overflows = is_infinite(a * c) || is_infinite(b * d) || is_infinite(a * d) || is_infinite(b * c);
  if (!left && !right && !overflows) return __builtin_complex(x, y);
  if (left) to_direction(a, b);
  if (right) to_direction(c, d);
  auto known = [](T part) { return is_nan(part) ? with_sign(T(0), part) : part; };
  a = known(a), b = known(b), c = known(c), d = known(d);
  return __builtin_complex(T(INFINITE) * (a * c - b * d), T(INFINITE) * (a * d + b * c));
}

// Brings the larger part near one, and returns the power of two that was taken out.
template <class T> INLINE int normalize(T &x, T &y) {
  int exponent;
  split(max(magnitude(x), magnitude(y)), exponent);
  x = scaled(x, -exponent), y = scaled(y, -exponent);
  return exponent;
}

template <class T> INLINE auto quotient(T a, T b, T c, T d) {
  int exponent = normalize(a, b) - normalize(c, d);
  T divisor = c * c + d * d;
  T x = scaled((a * c + b * d) / divisor, exponent), y = scaled((b * c - a * d) / divisor, exponent);
  if (!is_nan(x) || !is_nan(y)) return __builtin_complex(x, y);
  if (divisor == 0) return __builtin_complex(with_sign(T(INFINITE), c) * a, with_sign(T(INFINITE), c) * b);
  T factor = T(NOT_A_NUMBER);
  if ((is_infinite(a) || is_infinite(b)) && is_finite(c) && is_finite(d)) to_direction(a, b), factor = T(INFINITE);
  else if ((is_infinite(c) || is_infinite(d)) && is_finite(a) && is_finite(b)) to_direction(c, d), factor = 0;
  return __builtin_complex(factor * (a * c + b * d), factor * (b * c - a * d));
}

// The first 64 bits round as the whole does, if their last says whether any bit follows.
template <class T> INLINE T to_float(u128 value) {
  u64 high = value >> 64;
  if (high == 0) return u64(value);
  int dropped = 64 - __builtin_clzl(high);
  return scaled(T(u64(value >> dropped) | (value << (128 - dropped) != 0)), dropped);
}

INLINE u128 to_integer(double value) {
  if (!(value >= 1)) return 0;
  if (value >= 0x1p128) return ~u128(0);
  u64 high = value * 0x1p-64;
  return u128(high) << 64 | u64(value - high * 0x1p64);
}

#define DEFINE_ARITHMETIC(T, letter)                                                                                   \
  FALLBACK T _Complex __mul##letter##c3(T a, T b, T c, T d) { return product(a, b, c, d); }                            \
  FALLBACK T _Complex __div##letter##c3(T a, T b, T c, T d) { return quotient(a, b, c, d); }                           \
  FALLBACK T __powi##letter##f2(T x, int n) { return raised_to(x, n); }                                                \
  FALLBACK T __floatunti##letter##f(u128 n) { return to_float<T>(n); }                                                 \
  FALLBACK T __floatti##letter##f(i128 n) { return n < 0 ? -to_float<T>(-u128(n)) : to_float<T>(n); }                  \
  FALLBACK u128 __fixuns##letter##fti(T x) { return to_integer(x); }                                                   \
  FALLBACK i128 __fix##letter##fti(T x) { return x < 0 ? -to_integer(-x) : to_integer(x); }
DEFINE_ARITHMETIC(float, s)
DEFINE_ARITHMETIC(double, d)
