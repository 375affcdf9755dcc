#include "tile.h"
#include "check.h"

#pragma omp declare target
PER_TEAM int tile[TILE];
PER_TEAM long widened[TILE];
#pragma omp allocate(tile, widened) allocator(omp_pteam_mem_alloc)

OUT_OF_LINE void store_in_tile(int index, int value) { tile[index] = value; }
OUT_OF_LINE int load_from_tile(int index) { return tile[index]; }
OUT_OF_LINE void widen_from_tile(int index) { widened[index] = load_from_tile((index + 1) % TILE); }
OUT_OF_LINE long load_widened(int index) { return widened[index]; }
#pragma omp end declare target
