// With _FORTIFY_SOURCE and optimization, glibc's headers make other calls of these.
#include "compare.h"
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#pragma omp declare target
static unsigned long hash(const char *text, int size) {
  unsigned long sum = 0;
  for (int n = 0; n < size; n++) sum = sum * 131 + (unsigned char)text[n];
  return sum;
}

static int ascending(const void *left, const void *right) { return *(const int *)left - *(const int *)right; }

#define FORMAT(...) (SAME(snprintf(text, sizeof text * one, __VA_ARGS__)), SAME_BITS(hash(text, strlen(text))))

static void format(Log *log, int one) {
  char text[400];
  const double reals[] = {0, -0.0, 0.5, 1.5, 2.5, -0.1, 9.9996, 99999.95, 1e-5, 123456789.125, 1e100, DBL_TRUE_MIN, 1 / 0.0, __builtin_nan("")};
  for (unsigned n = 0; n < sizeof reals / sizeof *reals; n++) {
    double x = reals[n];
    FORMAT("%f %.0f %+09.3f|%-8.1f|", x, x, x, x);
    FORMAT("%e %.0E %#.0e %g %.3g %#G %.17g", x, x, x, x, x, x, x);
  }
  const long integers[] = {0, -1, 42, 300, INT_MIN, LONG_MIN, LONG_MAX};
  for (unsigned n = 0; n < sizeof integers / sizeof *integers; n++) {
    long x = integers[n];
    int y = x;
    FORMAT("%ld %zu %#lx %#lo % d %+.5d %06d|%-6u|%hhd %hX %.0d %*d %p", x, x, x, x, y, y, y, y, y, y, y, -4, y, (void *)x);
  }
  FORMAT("%c%5s|%-5s|%.2s%%", 'a', "bc", "d", "efg");
  SAME(snprintf(text, 4 * one, "%d", 1234567)), SAME(sprintf(text + 3, "%x", 255 * one)), SAME_BITS(hash(text, 6));
}

static void strings(Log *log, int one) {
  char text[32], word[] = "hardened";
  word[0] += one;
  memset(text, '.', 31 + one), memcpy(text, word, 3 * one), memmove(text + 1, text, 5 * one), SAME_BITS(hash(text, 32));
  SAME((char *)mempcpy(text, word, 2 * one) - text), SAME(stpcpy(text + 2, word) - text), SAME(stpncpy(text, word, 11 * one) - text);
  strcpy(text, word), strcat(text, word), strncat(text, word, 2 * one), strncpy(text + 20, word, 10 * one), SAME_BITS(hash(text, 32));
  bzero(text, 2 * one), explicit_bzero(text + 4, one), SAME_BITS(hash(text, 32)), SAME((char *)memrchr(word, 'd', 8 * one) - word);
  char *whole = strdup(word), *start = strndup(word, 3 * one);
  SAME(strcmp(whole, word)), SAME(strlen(start)), SAME(strcasecmp(start, "IAR")), SAME(strncasecmp(whole, "IAS", 3) < 0);
  free(whole), free(start);
}

static void compute(Log *log, int one) {
  format(log, one), strings(log, one);
  for (int c = -one; c < 256; c++) {
#define CLASSES(_) (!_(isalnum)(c) + 2 * !_(isalpha)(c) + 4 * !_(isblank)(c) + 8 * !_(iscntrl)(c) + 16 * !_(isdigit)(c) + 32 * !_(isgraph)(c) + \
   64 * !_(islower)(c) + 128 * !_(isprint)(c) + 256 * !_(ispunct)(c) + 512 * !_(isspace)(c) + 1024 * !_(isupper)(c) + 2048 * !_(isxdigit)(c))
#define FUNCTION(name) (name)
    SAME(CLASSES(FUNCTION)), SAME(!isalpha(c) + 2 * !ispunct(c) + 4 * !isalnum(c) + 8 * !isspace(c)), SAME(tolower(c)), SAME(toupper(c));
  }
  const char *numbers[] = {"", " \t-17x", "+0x1F", "0x", "077", "zz", "-", "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "18446744073709551616"};
  for (unsigned n = 0; n < sizeof numbers / sizeof *numbers; n++)
    for (int base = 0; base <= 36; base += base == 16 ? 20 : base ? 6 : 10) {
      char *end;
      errno = 0;
      long with_sign = strtol(numbers[n], &end, base), without = strtoull(numbers[n], 0, base);
      SAME_BITS(with_sign), SAME_BITS(without), SAME(end - numbers[n]), SAME(errno), SAME(atoi(numbers[n]));
    }
  SAME(abs(-one)), SAME(labs(LONG_MIN + one)), SAME(llabs(one)), SAME(div(-7, 2 * one).rem), SAME(ldiv(-7, 2 * one).quot);

  int *items = 0, count = 0, key = 40 * one;
  for (; count < 50; count++) items = realloc(items, (count + 1) * sizeof *items), items[count] = count * 37 % 43;
  qsort(items, count, sizeof *items, ascending), qsort(items, 0, sizeof *items, ascending);
  items = realloc(items, 20 * sizeof *items);
  for (int n = 0; n < 20; n++) SAME(items[n]);
  SAME(!bsearch(&key, items, 20, sizeof *items, ascending)), key = 7, SAME(!bsearch(&key, items, 20, sizeof *items, ascending));
  free(items);

  putchar('a' + one), fputs("c", stdout), fputc('d', stdout), fwrite("efg", 1, 2 * one, stdout), fflush(stdout);
  fprintf(stdout, "%d %.1f ", one, 2.5), printf("%s\n", "end");
}
#pragma omp end declare target

int main(int argc, char **argv) { return compare(argc); }
