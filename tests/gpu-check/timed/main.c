// Kernels of common shapes, each checked and timed. Times go to stderr, for `run` to collect.
#include "check.h"
#include "lookup.h"

enum { REPEATS = 5, COLUMNS = 128 };

static int count;
static unsigned *in, *out;

static void stream(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) out[i] = 3 * in[i] + 1;
}

static void reduce(void) {
  unsigned sum = 0;
#pragma omp target teams distribute parallel for reduction(+: sum)
  for (int i = 0; i < count; i++) sum += in[i];
  CHECK_EQ(sum, (unsigned)(count * (count - 1L) / 2));
}

static void row_sums(void) {
#pragma omp target teams distribute
  for (int row = 0; row < count / COLUMNS; row++) {
    unsigned sum = 0;
#pragma omp parallel for reduction(+: sum)
    for (int column = 0; column < COLUMNS; column++) sum += in[row * COLUMNS + column];
    out[row] = sum;
  }
}

static void lookups(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) out[i] = look_up(in[i]);
}

// Reports the best of a few runs, and fetches the results.
static void time_kernel(const char *name, void (*kernel)(void)) {
  double best = 1e9;
  for (int n = 0; n < REPEATS; n++) {
    double start = omp_get_wtime();
    kernel();
    double seconds = omp_get_wtime() - start;
    if (seconds < best) best = seconds;
  }
  fprintf(stderr, "time %s %.3f\n", name, 1000 * best);
#pragma omp target update from(out[0:count])
}

int main(void) {
  const char *elements = getenv("GPU_CHECK_ELEMENTS");
  count = elements ? atoi(elements) : 1 << 26;
  in = malloc(count * sizeof *in);
  out = malloc(count * sizeof *out);
  CHECK_EQ(count > 0 && in && out, 1);
  for (int i = 0; i < count; i++) in[i] = i;

#pragma omp target data map(to: in[0:count]) map(alloc: out[0:count])
  {
    time_kernel("stream", stream);
    for (int i = 0; i < count; i++) CHECK_EQ(out[i], 3u * i + 1);
    time_kernel("reduce", reduce);
    time_kernel("row_sums", row_sums);
    for (unsigned row = 0; row < count / COLUMNS; row++)
      CHECK_EQ(out[row], row * COLUMNS * COLUMNS + COLUMNS * (COLUMNS - 1) / 2);
    time_kernel("lookups", lookups);
    for (int i = 0; i < count; i += 97) CHECK_EQ(out[i], look_up(i));
  }
  return passed();
}
