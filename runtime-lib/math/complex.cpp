// <complex.h>, with the infinities and signed zeros of C's Annex G. Floats are computed as doubles.
// Provides: cabs(f) carg(f) creal(f) cimag(f) conj(f) cproj(f) cexp(f) clog(f) csqrt(f) cpow(f) csin(f) ccos(f) ctan(f)
// Provides: csinh(f) ccosh(f) ctanh(f) casin(f) cacos(f) catan(f) casinh(f) cacosh(f) catanh(f)
#include "floats.h"

extern "C" {
double sin(double), cos(double), tan(double), sinh(double), cosh(double), asinh(double), exp(double), log(double);
double log1p(double), sqrt(double), hypot(double, double), atan2(double, double);
}

namespace {

constexpr double HALF_PI = 1.5707963267948966, LOG_2 = 0.6931471805599453;
// Beyond these, squares overflow or vanish, and exp overflows.
constexpr double HUGE_PART = 1e150, TINY_PART = 1e-150, HUGE_EXPONENT = 700;

struct Point {
  double x, y;

  double larger() const { return __builtin_fmax(magnitude(x), magnitude(y)); }
  Point swapped() const { return {y, x}; }
  Point turned() const { return {-y, x}; }
};

// `factor` times e to the power of `x`, where only the power would overflow.
double times_exp(double factor, double x) {
  if (x < HUGE_EXPONENT) return factor * exp(x);
  double third = exp(HUGE_EXPONENT);
  if (x < 2 * HUGE_EXPONENT) return factor * third * exp(x - HUGE_EXPONENT);
  return factor * third * third * exp(x - 2 * HUGE_EXPONENT);
}

Point exponential(Point z) {
  if (z.y == 0) return {exp(z.x), z.y};
  if (is_infinite(z.x) && !is_finite(z.y)) return z.x < 0 ? Point{0, with_sign(0.0, z.y)} : Point{z.x, NOT_A_NUMBER};
  return {times_exp(cos(z.y), z.x), times_exp(sin(z.y), z.x)};
}

double log_of_distance(Point z) {
  double larger = z.larger(), smaller = __builtin_fmin(magnitude(z.x), magnitude(z.y));
  if (larger > 0.5 && larger < 2 && !is_nan(z.x + z.y)) return log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2;
  int shift = larger > HUGE_PART ? -1 : larger < TINY_PART ? 60 : 0;
  return log(hypot(scaled(z.x, shift), scaled(z.y, shift))) - shift * LOG_2;
}

Point logarithm(Point z) { return {log_of_distance(z), atan2(z.y, z.x)}; }

Point root(Point z) {
  if (is_infinite(z.y)) return {INFINITE, z.y};
  double nothing = is_nan(z.y) ? z.y : 0;
  if (is_infinite(z.x)) return z.x > 0 ? Point{z.x, with_sign(nothing, z.y)} : Point{nothing, with_sign(z.x, z.y)};
  if (z.x == 0 && z.y == 0) return {0, z.y};
  int shift = z.larger() > HUGE_PART ? -1 : z.larger() < TINY_PART ? 60 : 0;
  double x = scaled(magnitude(z.x), 2 * shift), y = scaled(z.y, 2 * shift);
  double larger = scaled(sqrt((x + hypot(x, y)) / 2), -shift), smaller = magnitude(z.y) / (2 * larger);
  return z.x >= 0 ? Point{larger, with_sign(smaller, z.y)} : Point{smaller, with_sign(larger, z.y)};
}

double times_cosh(double factor, double x) {
  return magnitude(x) < HUGE_EXPONENT ? factor * cosh(x) : times_exp(factor, magnitude(x)) / 2;
}

double times_sinh(double factor, double x) {
  return magnitude(x) < HUGE_EXPONENT ? factor * sinh(x) : with_sign(1.0, x) * times_cosh(factor, x);
}

Point hyperbolic_sine(Point z) {
  if (z.y == 0) return {sinh(z.x), z.y};
  if (!is_finite(z.y) && (z.x == 0 || is_infinite(z.x))) return {z.x, NOT_A_NUMBER};
  return {times_sinh(cos(z.y), z.x), times_cosh(sin(z.y), z.x)};
}

Point hyperbolic_cosine(Point z) {
  if (z.y == 0) return {cosh(z.x), with_sign(1.0, z.x) * z.y};
  if (!is_finite(z.y) && z.x == 0) return {NOT_A_NUMBER, 0};
  if (!is_finite(z.y) && is_infinite(z.x)) return {INFINITE, NOT_A_NUMBER};
  return {times_cosh(cos(z.y), z.x), times_sinh(sin(z.y), z.x)};
}

Point hyperbolic_tangent(Point z) {
  if (is_nan(z.x)) return {z.x, z.y == 0 ? z.y : z.x};
  if (is_infinite(z.x) && !is_finite(z.y)) return {with_sign(1.0, z.x), with_sign(0.0, z.y)};
  if (!is_finite(z.y)) return {z.x == 0 ? z.x : NOT_A_NUMBER, NOT_A_NUMBER};
  // Here the real part rounds to one.
  if (magnitude(z.x) > 22) return {with_sign(1.0, z.x), 4 * sin(z.y) * cos(z.y) * exp(-2 * magnitude(z.x))};
  double sine = sinh(z.x), cosine = cos(z.y), divisor = sine * sine + cosine * cosine;
  return {sine * cosh(z.x) / divisor, sin(z.y) * cosine / divisor};
}

// The inverse sine and cosine are Kahan's, from the roots of 1 - z and 1 + z.
Point inverse_sine(Point z) {
  if (z.larger() > HUGE_PART) return {atan2(z.x, magnitude(z.y)), with_sign(log_of_distance(z) + LOG_2, z.y)};
  if (z.x == 0) return {z.x, asinh(z.y)};
  Point below = root({1 - z.x, -z.y}), above = root({1 + z.x, z.y});
  double rise = asinh(below.x * above.y - below.y * above.x);
  return {atan2(z.x, magnitude(below.x * above.x - below.y * above.y)), with_sign(rise, z.y)};
}

Point inverse_cosine(Point z) {
  double fall = -inverse_sine(z).y;
  if (z.larger() > HUGE_PART) return {atan2(magnitude(z.y), z.x), fall};
  return {z.x == 0 ? HALF_PI : 2 * atan2(root({1 - z.x, -z.y}).x, root({1 + z.x, z.y}).x), fall};
}

Point inverse_hyperbolic_cosine(Point z) {
  Point angle = inverse_cosine(z);
  return {magnitude(angle.y), with_sign(angle.x, z.y)};
}

Point inverse_hyperbolic_tangent(Point z) {
  double x = magnitude(z.x), y = magnitude(z.y), quarter_turn = is_nan(y) ? y : with_sign(HALF_PI, z.y);
  if (is_infinite(z.larger())) return {with_sign(0.0, z.x), quarter_turn};
  if (z.larger() > HUGE_PART && !is_nan(x + y)) {
    double half = hypot(x / 2, y / 2);
    return {z.x / half / half / 4, quarter_turn};
  }
  double real = x == 0                    ? 0
                : x == 1 && y < TINY_PART ? (LOG_2 - log(y)) / 2
                                          : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  double across = (1 - x) * (1 + x) - y * y;
  return {with_sign(real, z.x), atan2(2 * z.y, across == 0 ? 0 : across) / 2};
}

Point sine(Point z) { return hyperbolic_sine(z.swapped()).swapped(); }
Point cosine(Point z) { return hyperbolic_cosine(z.turned()); }
Point tangent(Point z) { return hyperbolic_tangent(z.swapped()).swapped(); }
Point inverse_tangent(Point z) { return inverse_hyperbolic_tangent(z.swapped()).swapped(); }
Point inverse_hyperbolic_sine(Point z) { return inverse_sine(z.swapped()).swapped(); }
Point conjugate(Point z) { return {z.x, -z.y}; }
Point projection(Point z) { return is_infinite(z.larger()) ? Point{INFINITE, with_sign(0.0, z.y)} : z; }

} // namespace

#define POINT(z) Point{__real__ z, __imag__ z}
#define DEFINE_MAP(T, name, function)                                                                                  \
  FALLBACK T _Complex name(T _Complex z) {                                                                             \
    Point image = function(POINT(z));                                                                                  \
    return __builtin_complex(T(image.x), T(image.y));                                                                  \
  }
#define MAP(name, function) DEFINE_MAP(double, name, function) DEFINE_MAP(float, name##f, function)
MAP(conj, conjugate) MAP(cproj, projection) MAP(cexp, exponential) MAP(clog, logarithm) MAP(csqrt, root)
MAP(csin, sine) MAP(ccos, cosine) MAP(ctan, tangent)
MAP(csinh, hyperbolic_sine) MAP(ccosh, hyperbolic_cosine) MAP(ctanh, hyperbolic_tangent)
MAP(casin, inverse_sine) MAP(cacos, inverse_cosine) MAP(catan, inverse_tangent)
MAP(casinh, inverse_hyperbolic_sine) MAP(cacosh, inverse_hyperbolic_cosine) MAP(catanh, inverse_hyperbolic_tangent)

#define DEFINE_OTHERS(T, f)                                                                                            \
  FALLBACK T cabs##f(T _Complex z) { return hypot(__real__ z, __imag__ z); }                                           \
  FALLBACK T carg##f(T _Complex z) { return atan2(__imag__ z, __real__ z); }                                           \
  FALLBACK T creal##f(T _Complex z) { return __real__ z; }                                                             \
  FALLBACK T cimag##f(T _Complex z) { return __imag__ z; }                                                             \
  FALLBACK T _Complex cpow##f(T _Complex z, T _Complex power) { return cexp(power * clog(z)); }
DEFINE_OTHERS(double, )
DEFINE_OTHERS(float, f)
