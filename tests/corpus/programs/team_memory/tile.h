enum { TILE = 256 };

#pragma omp declare target
void store_in_tile(int index, int value);
int load_from_tile(int index);
void widen_from_tile(int index);
long load_widened(int index);
#pragma omp end declare target

int rotated_sum(void);
