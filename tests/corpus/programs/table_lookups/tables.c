#include "tables.h"

#pragma omp declare target
const int squares[4] = {1, 4, 9, 16};

int prime(int which) {
  static const int primes[] = {2, 3, 5, 7};
  return primes[which];
}

int fetch(const int *entry) { return *entry; }
int letter(int is_second) { return "offlink"[is_second]; }

static const char *skip_flags(const char *text, int *width) {
  for (;; text++) {
    if (*text == '-') *width += 1;
    else if (*text == '0') *width += 2;
    else break;
  }
  while (*text >= '1' && *text <= '9') *width = *width * 10 + *text++ - '0';
  return text;
}

unsigned hash_format(const char *text) {
  unsigned hash = 0;
  int width = 0;
  for (; *text; text++) {
    if (*text != '%') hash = hash * 31 + *text;
    else if (*(text = skip_flags(text + 1, &width))) hash = hash * 7 + *text + width;
    else break;
  }
  return hash;
}
#pragma omp end declare target
