// prints: 105 208 counter=7 added=223 ticket=41 called=1743 reversed=31,100
#include "sharing.h"

static __global__ void namesake(int *cells) { cells[0] = 100 + counter++; }

__global__ void draw(int *cells) { cells[0] = next_ticket(); }

__global__ void call(int *cells, Shape **shape, int (**function)()) {
  cells[0] = (*shape)->area() + (*function)() + 1000 * (*function == next_ticket);
}

static int *cells;

static int cell(int index) {
  int value;
  cudaMemcpy(&value, cells + index, sizeof value, from_device);
  return value;
}

int main() {
  void *place, **pointers;
  cudaMalloc(&cells, 64 * sizeof(int));
  cudaMalloc(&pointers, 2 * sizeof(void *));

  namesake<<<1, 1>>>(cells);
  printf("%d", cell(0));
  launch_namesake(cells);
  printf(" %d", cell(0));
  int count;
  cudaGetSymbolAddress(&place, &counter);
  cudaMemcpy(&count, place, sizeof count, from_device);
  printf(" counter=%d", count);

  int new_factors[4] = {0, 10};
  cudaGetSymbolAddress(&place, factors);
  cudaMemcpy(place, new_factors, sizeof new_factors, to_device);
  add<<<1, 1>>>(cells, 3, 0.5);
  printf(" added=%d", cell(0));

  draw<<<1, 1>>>(cells);
  printf(" ticket=%d", cell(0));
  build<<<1, 1>>>((Shape **)pointers, (int (**)())pointers + 1);
  call<<<1, 1>>>(cells, (Shape **)pointers, (int (**)())pointers + 1);
  printf(" called=%d", cell(0));

  reverse<<<2, 32, 32 * sizeof(int)>>>(cells);
  printf(" reversed=%d,%d\n", cell(0), cell(63));
  return cudaFree(cells) + cudaFree(pointers);
}
