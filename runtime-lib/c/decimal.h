// A binary floating-point number in decimal, exactly.
#pragma once

#include "../base/support.h"

namespace {

// A finite number's magnitude, as `mantissa` times two to the power of `exponent`.
struct Binary {
  u64 mantissa;
  int exponent;
  // Whether the next number below is only half as far away as the next above.
  bool starts_binade;

  template <class T> static Binary of(T value) {
    constexpr int FRACTION_BITS = sizeof(T) == 8 ? 52 : 23, LEAST = sizeof(T) == 8 ? -1074 : -149;
    u64 bits = 0;
    value = __builtin_elementwise_abs(value);
    __builtin_memcpy(&bits, &value, sizeof value);
    u64 hidden = 1ul << FRACTION_BITS, fraction = bits & (hidden - 1);
    int field = bits >> FRACTION_BITS;
    return {field > 0 ? fraction | hidden : fraction, LEAST + max(field - 1, 0), field > 1 && fraction == 0};
  }
};

class Decimal {
public:
  [[gnu::noinline]] Decimal(u64 mantissa, int exponent) : least_place(min(exponent, 0)) {
    for (; mantissa > 0; mantissa /= BASE) limbs[count++] = mantissa % BASE;
    // Halving is multiplying by five and moving the point.
    for (int left = exponent < 0 ? -exponent : exponent; left > 0; left -= MOST_STEPS)
      multiply_add(power(exponent < 0 ? 5 : 2, min(left, MOST_STEPS)), 0, 0);
  }

  // The place of the first digit: 0 for the ones, -1 for the tenths. It is 0 for zero.
  int first_place() const {
    if (count == 0) return 0;
    int place = least_place + (count - 1) * LIMB_DIGITS;
    for (u32 top = limbs[count - 1]; top >= 10; top /= 10) place++;
    return place;
  }

  int digit(int place) const {
    int index = place - least_place;
    if (index < 0 || index >= count * LIMB_DIGITS) return 0;
    return limbs[index / LIMB_DIGITS] / power(10, index % LIMB_DIGITS) % 10;
  }

  // Rounds to the nearest, and a tie to even. The digits below `place` mean nothing afterwards.
  [[gnu::noinline]] void round_at(int place) {
    bool is_beyond_tie = digit(place - 1) > 5 || digit(place) % 2 == 1;
    for (int lower = least_place; lower < min(place - 1, first_place() + 1); lower++) is_beyond_tie |= digit(lower) != 0;
    int index = place - least_place;
    if (digit(place - 1) >= 5 && is_beyond_tie) multiply_add(1, power(10, index % LIMB_DIGITS), index / LIMB_DIGITS);
  }

private:
  static constexpr int LIMB_DIGITS = 9, MOST_STEPS = 12;
  static constexpr u32 BASE = 1'000'000'000;
  // A double, or a point halfway between two, has at most 770 digits.
  u32 limbs[88];
  int count = 0, least_place;

  static u32 power(u32 base, int exponent) {
    u32 result = 1;
#pragma nounroll
    while (exponent-- > 0) result *= base;
    return result;
  }

  // Acts on the limbs from `first` on.
  void multiply_add(u32 factor, u64 carry, int first) {
#pragma nounroll
    for (int n = first; n < count || carry > 0; n++) {
      if (n == count) limbs[count++] = 0;
      carry += u64(limbs[n]) * factor;
      limbs[n] = carry % BASE;
      carry /= BASE;
    }
  }
};

} // namespace
