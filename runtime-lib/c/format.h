// printf's conversions, into a buffer. There are none for %n, %a, long double or wide characters.
#pragma once

#include "decimal.h"

namespace {

// Messages do without floats, whose code is large.
template <bool HAS_FLOATS> class Formatter {
public:
  Formatter(char *buffer, u64 room) : buffer(buffer), room(room) {}

  // Returns the length that the whole text has.
  [[gnu::noinline]] int write(const char *format, __builtin_va_list arguments) {
    for (list = arguments, format = opaque(format); *format; format++) {
      if (*format != '%') put(*format);
      else if (*(format = read_options(format + 1))) convert(*format);
      else break;
    }
    if (room > 0) buffer[min(length, room - 1)] = 0;
    return length;
  }

private:
  char *buffer;
  u64 room, length = 0;
  __builtin_va_list list;
  // Of the current conversion.
  bool is_left, has_zeros, is_alternate;
  char plus;
  int width, precision, bits;

  void put(char character) {
    if (length < room) buffer[length] = character;
    length++;
  }

  void repeat(char character, int count) {
#pragma nounroll
    while (count-- > 0) put(character);
  }

  int read_number(const char *&format) {
    if (*format == '*') return format++, __builtin_va_arg(list, int);
    int number = 0;
    while (*format >= '0' && *format <= '9') number = number * 10 + *format++ - '0';
    return number;
  }

  const char *read_options(const char *format) {
    is_left = has_zeros = is_alternate = plus = 0;
    for (;; format++) {
      if (*format == '-') is_left = true;
      else if (*format == '0') has_zeros = true;
      else if (*format == '#') is_alternate = true;
      else if (*format == '+' || *format == ' ') plus = max(plus, *format);
      else break;
    }
    if ((width = read_number(format)) < 0) is_left = true, width = -width;
    precision = *format == '.' ? read_number(++format) : -1;
    for (bits = 32;; format++) {
      if (*format == 'h') bits /= 2;
      else if (*format == 'l' || *format == 'z' || *format == 'j' || *format == 't') bits = 64;
      else return format;
    }
  }

  // `body` puts `size` characters. `prefix` has up to two, the first in its low byte.
  template <class Body> void field(u16 prefix, int size, Body body) {
    int padding = width - size - (prefix > 0) - (prefix > 255);
    if (!is_left && !has_zeros) repeat(' ', padding);
    for (; prefix > 0; prefix >>= 8) put(prefix);
    if (!is_left && has_zeros) repeat('0', padding);
    body();
    if (is_left) repeat(' ', padding);
  }

  void text(u16 prefix, const char *start, int limit) {
    int size = 0;
    while ((limit < 0 || size < limit) && start[size]) size++;
    has_zeros = false;
    field(prefix, size, [&] {
      for (int n = 0; n < size; n++) put(start[n]);
    });
  }

  void convert(char letter) {
    switch (letter) {
    case 'c': return has_zeros = false, field(0, 1, [&] { put(__builtin_va_arg(list, int)); });
    case 's': {
      const char *start = __builtin_va_arg(list, const char *);
      return text(0, start ? start : "(null)", precision);
    }
    case 'p': bits = 64, is_alternate = true; [[fallthrough]];
    case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': return integer(letter);
    case 'f': case 'F': case 'e': case 'E': case 'g': case 'G':
      if constexpr (HAS_FLOATS) return real(letter);
      [[fallthrough]];
    default: put('%'); if (letter != '%') put(letter);
    }
  }

  void integer(char letter) {
    bool is_signed = letter == 'd' || letter == 'i';
    u64 value = (bits == 64 ? __builtin_va_arg(list, u64) : __builtin_va_arg(list, u32)) << (64 - bits);
    bool is_negative = is_signed && i64(value) < 0;
    value = (is_negative ? -value : value) >> (64 - bits);
    if (letter == 'p' && value == 0) return text(0, "(nil)", -1);
    u32 base = letter == 'o' ? 8 : is_signed || letter == 'u' ? 10 : 16;
    int digits = value > 0;
    u64 unit = 1;
    for (; value / unit >= base; unit *= base) digits++;
    int size = max(digits + (is_alternate && base == 8), precision < 0 ? 1 : precision);
    u16 radix = is_alternate && base == 16 && value > 0 ? (letter == 'X' ? 'X' : 'x') << 8 | '0' : 0;
    has_zeros &= precision < 0;
    field(is_negative ? '-' : is_signed ? plus : radix, size, [&] {
      repeat('0', size - digits);
      for (; digits-- > 0; unit /= base) {
        int digit = value / unit % base;
        put(digit < 10 ? '0' + digit : (letter == 'X' ? 'A' : 'a') + digit - 10);
      }
    });
  }

  [[gnu::noinline]] void real(char letter) {
    double value = __builtin_va_arg(list, double);
    char sign = __builtin_signbit(value) ? '-' : plus, style = letter | ' ';
    bool is_upper = letter != style;
    if (__builtin_isinf(value)) return text(sign, is_upper ? "INF" : "inf", -1);
    if (__builtin_isnan(value)) return text(sign, is_upper ? "NAN" : "nan", -1);
    Binary binary = Binary::of(value);
    Decimal number(binary.mantissa, binary.exponent);
    int decimals = precision < 0 ? 6 : precision;
    if (style == 'g') decimals = max(decimals - 1, 0);
    number.round_at((style == 'f' ? 0 : number.first_place()) - decimals);
    int exponent = number.first_place();
    bool is_fixed = style == 'f' || (style == 'g' && exponent >= -4 && exponent <= decimals);
    // The places of the first digit, of that before the point, and of the last.
    int first = is_fixed ? max(exponent, 0) : exponent, ones = is_fixed ? 0 : exponent;
    int last = (style == 'f' ? 0 : exponent) - decimals;
    while (style == 'g' && !is_alternate && last < ones && number.digit(last) == 0) last++;
    bool has_point = last < ones || is_alternate;
    int magnitude = max(exponent, -exponent);
    field(sign, first - last + 1 + has_point + (is_fixed ? 0 : 4 + (magnitude >= 100)), [&] {
      for (int place = first; place >= last; place--) {
        put('0' + number.digit(place));
        if (place == ones && has_point) put('.');
      }
      if (is_fixed) return;
      put(is_upper ? 'E' : 'e'), put(exponent < 0 ? '-' : '+');
      if (magnitude >= 100) put('0' + magnitude / 100);
      put('0' + magnitude / 10 % 10), put('0' + magnitude % 10);
    });
  }
};

// Ends the kernel with a message.
[[noreturn, gnu::cold]] OUT_OF_LINE void stop_with_list(const char *format, __builtin_va_list list) {
  char message[256];
  Formatter<false>(message, sizeof message).write(format, list);
  __offlink_stop(message);
}

[[noreturn, gnu::cold]] OUT_OF_LINE void stop_with(const char *format, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, format);
  stop_with_list(format, list);
}

} // namespace
