// Builtins, which become LLVM's intrinsics or plain calls; complex numbers; and integers of 128 bits.
#include "compare.h"
#include <complex.h>
#include <float.h>

#pragma omp declare target
#define COUNT(array) (int)(sizeof array / sizeof *array)
#define INFINITE __builtin_inf()
static const double REALS[] = {0, -0.0, 0.5, -0.75, 1, -1, 2.5, -3.5, 40, 1e-300, DBL_TRUE_MIN, 1e300, INFINITE, -INFINITE, __builtin_nan("")};
static const double PARTS[] = {0, -0.0, 0.4, 1, -2.5, 1e-200, 705, -1e200, INFINITE, __builtin_nan("")};

static double slack(double value, double unit) { return __builtin_isfinite(value) ? __builtin_fabs(value) * unit + 1e-320 : 0; }
#define CLOSE(value, unit) ({ double own = value; NEAR(own, slack(own, unit)); })
#define UNARY(name) CLOSE(__builtin_##name(x), 1e-14)
// AMD's own instructions for floats are less exact.
#define IN_FLOAT(name) ({ float own = __builtin_##name##f(x); NEAR(own, slack(own, 1e-5) + 1e-6); })

typedef double Pair __attribute__((ext_vector_type(2)));

static void real(Log *log, double x, int one) {
  UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh), UNARY(cosh), UNARY(tanh);
  UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(exp), UNARY(exp2), UNARY(exp10);
  UNARY(log), UNARY(log2), UNARY(log10), UNARY(logb), UNARY(cbrt), UNARY(erf), UNARY(roundeven);
  // ROCm 5 loses the sign of zero in these.
  if (x != 0) UNARY(expm1), UNARY(log1p);
  IN_FLOAT(tan), IN_FLOAT(asin), IN_FLOAT(sinh), IN_FLOAT(tanh), IN_FLOAT(exp), IN_FLOAT(log10), IN_FLOAT(atan);
  CLOSE(__builtin_pow(x, 3 * one), 1e-14), CLOSE(__builtin_pow(1.5 * one, x), 1e-14), CLOSE(__builtin_atan2(x, -one), 1e-14);
  CLOSE(__builtin_powi(x, -3 * one), 1e-14), CLOSE(__builtin_powi(x, one - 1), 0), CLOSE(__builtin_hypot(x, one), 1e-14);
  IN_FLOAT(sin), IN_FLOAT(cos), CLOSE(__builtin_sinf(3e5f * one), 1e-6), CLOSE(__builtin_cosf(3e5f * one), 1e-6);
  CLOSE(__builtin_powf(-2.f * one, 3 * one), 1e-6), CLOSE(__builtin_powif(-2.f * one, 3 * one), 1e-6);
  Pair both = __builtin_elementwise_cos((Pair){x, one});
  CLOSE(both.x, 1e-14), CLOSE(both.y, 1e-14);
  double whole;
  SAME(__builtin_modf(x, &whole)), SAME(whole), SAME(__builtin_scalbln(x, -1070L * one)), SAME(__builtin_scalbln(x, (long)one << 40));
  if (!(__builtin_fabs(x) < 1e9)) return;
  int number;
  SAME(__builtin_frexp(x, &number)), SAME(number), SAME(__builtin_remquo(x, 0.75 * one, &number)), SAME(number % 8);
  SAME(__builtin_lround(x)), SAME(__builtin_llroundf(x)), SAME(__builtin_lrint(x)), SAME(x ? __builtin_ilogb(x) : 0);
}

// C leaves some signs open where a part is not finite.
__attribute__((noinline)) static void note_complex(Log *log, int line, double _Complex z, double unit, int has_signs) {
  double parts[] = {__real__ z, __imag__ z}, allowed = slack(parts[0], unit) + slack(parts[1], unit) + 1e-320;
  for (int n = 0; n < 2; n++) note(log, line, parts[n], has_signs ? allowed : -allowed);
}
#define COMPLEX(value, unit) note_complex(log, __LINE__, value, unit, __builtin_isfinite(__real__ z + __imag__ z))

static void in_complex(Log *log, double _Complex z) {
  CLOSE(cabs(z), 1e-14), CLOSE(carg(z), 1e-14);
  COMPLEX(cexp(z), 1e-13);
  COMPLEX(clog(z), 1e-13);
  COMPLEX(csqrt(z), 1e-13);
  COMPLEX(csin(z), 1e-13), COMPLEX(csinh(z), 1e-13);
  COMPLEX(ccos(z), 1e-13), COMPLEX(ccosh(z), 1e-13);
  COMPLEX(ctan(z), 1e-13), COMPLEX(ctanh(z), 1e-13);
  COMPLEX(casin(z), 1e-13), COMPLEX(casinh(z), 1e-13);
  COMPLEX(cacos(z), 1e-13), COMPLEX(cacosh(z), 1e-13);
  COMPLEX(catan(z), 1e-13), COMPLEX(catanh(z), 1e-13);
  COMPLEX(cproj(z), 0), COMPLEX(csqrtf(z), 1e-6);
  double _Complex other = __builtin_complex(1.5, -2.0), endless = __builtin_complex(INFINITE, __builtin_nan(""));
  COMPLEX(z * other, 1e-14), COMPLEX(z * endless, 1e-14);
  // The signs of a quotient's zeros depend on the method.
  note_complex(log, __LINE__, z / other, 1e-14, 0), note_complex(log, __LINE__, other / z, 1e-14, __real__ z > 0.1 && __imag__ z > 0.1);
  note_complex(log, __LINE__, (float _Complex)other / (float _Complex)z, 1e-6, 0);
  if (cabs(z) > 0.1 && cabs(z) < 10) COMPLEX(cpow(z, other), 1e-13);
}

static void compute(Log *log, int one) {
  for (int n = 0; n < COUNT(REALS) * one; n++) real(log, REALS[n], one);
  for (int n = 0; n < COUNT(PARTS) * COUNT(PARTS) * one; n++)
    in_complex(log, __builtin_complex(PARTS[n / COUNT(PARTS)], PARTS[n % COUNT(PARTS)]));
  // Ties, and their neighbours, at every size.
  for (int shift = 0; shift < 73 * one; shift += 3)
    for (int step = -1; step <= 1; step++) {
      unsigned __int128 wide = ((unsigned __int128)((1L << 53) + 1) << shift) + step;
      double back = wide;
      SAME(back), SAME((float)wide), SAME((double)-(__int128)wide), SAME((double)(wide << 1));
      SAME_BITS((unsigned __int128)back >> 64), SAME_BITS((__int128)-back), SAME_BITS((__int128)(float)back >> 60);
    }
}
#pragma omp end declare target

int main(int argc, char **argv) { return compare(argc); }
