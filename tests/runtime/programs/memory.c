// Variables that threads share, OpenMP's allocators, and the heap.
#include "shapes.h"

// The arrays soon outgrow the stack in shared memory. Of a fixed size, OpenMPOpt would make them all one.
static int sum_in_regions(int depth) {
  int values[40 + depth], sum = 0;
#pragma omp parallel for
  for (int n = 0; n < 40; n++) values[n] = depth;
  if (depth > 1) sum = sum_in_regions(depth - 1);
#pragma omp parallel for reduction(+ : sum)
  for (int n = 0; n < 40; n++) sum += values[n];
  return sum;
}

static void use_allocators(void) {
  omp_alloctrait_t traits[] = {{omp_atk_alignment, 256}, {omp_atk_pool_size, 100}, {omp_atk_fallback, omp_atv_null_fb}};
  omp_allocator_handle_t small = omp_init_allocator(omp_default_mem_space, COUNT_OF(traits), traits);
  omp_set_default_allocator(small);
  char *first = omp_calloc(6, 10, omp_null_allocator);
  EXPECT(first && (long)first % 256 == 0 && first[59] == 0 && !omp_alloc(60, small));
  first[59] = 7;
  first = omp_realloc(first, 500, omp_default_mem_alloc, small);
  char *second = omp_alloc(60, small);
  EXPECT(first[59] == 7 && second);
  omp_free(first, omp_null_allocator), omp_free(second, small);
  omp_set_default_allocator(omp_default_mem_alloc);
  omp_destroy_allocator(small);
}

// In all, this takes far more than the heap of 1 MiB that one test gives it.
static void churn(int own) {
  for (int round = 0; round < 12; round++) {
    int size = round % 3 ? 1 + (own * 37 + round * 101) % 2000 : 2030 + own * 53;
    char *block = malloc(size), mark = own + round;
    EXPECT(block && (long)block % 16 == 0);
    if (!block) return;
    for (int n = size - 1; n >= 0; n -= 31) ((volatile char *)block)[n] = mark;
    for (int n = size - 1; n >= 0; n -= 31) EXPECT(((volatile char *)block)[n] == mark);
    free(block);
  }
}

static void *volatile kept;
#pragma omp declare target(kept)

int main(int count, char **words) {
#pragma omp target teams num_teams(3)
  {
    EXPECT(sum_in_regions(6) == 40 * 21 && sum_in_regions(2) == 40 * 3);
    use_allocators();
  }
  report("with shared variables", 3);
#pragma omp target teams distribute parallel for num_teams(4) thread_limit(33)
  for (int n = 0; n < 132; n++) churn(n % 33);
  report("on the heap", 33);
  // All that was freed is in one piece again.
  CHECK_EQ(ON_DEVICE((kept = malloc((1 << 20) - 16)) != NULL), 1);
  if (count > 1) CHECK_EQ(ON_DEVICE((kept = malloc(1)) == NULL), 1);
  return passed();
}
