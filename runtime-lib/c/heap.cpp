// offlink's own heap, of HEAP_BYTES. AMD's driver has none. On NVIDIA it replaces the driver's if the user asks for
// that, or the program calls realloc. The OpenMP runtime holds this file too.
// Provides: malloc free realloc
//
// A bit for each cell says whether it is taken, so freed neighbours merge by themselves. No thread ever waits for
// another, since lanes that run in step cannot.
#include "../base/fail.h"
#include "../base/link.h"

#ifdef HEAP_BYTES

namespace heap {

constexpr u64 CELL_BYTES = 32, WORD_CELLS = 64, WORD_BYTES = CELL_BYTES * WORD_CELLS;
constexpr u32 WORDS = divide_up(u64(HEAP_BYTES), WORD_BYTES);
// Holds the block's number of cells.
constexpr u64 HEADER_BYTES = 16;
constexpr u64 NO_CELL = ~0ul, FULL = ~0ul;

alignas(HEADER_BYTES) static u8 memory[WORDS * WORD_BYTES];
static u64 taken[WORDS];

INLINE u64 lowest_bits(u64 count) { return FULL >> (WORD_CELLS - count); }

// The bits at which `length` set bits start.
INLINE u64 starts_of_runs(u64 bits, u64 length) {
  for (u64 covered = 1, shift; covered < length; covered += shift) {
    shift = min(covered, length - covered);
    bits &= bits >> shift;
  }
  return bits;
}

// A small block lies within one word. Threads start apart, but low, to leave the top in one piece for large blocks.
INLINE u64 take_small(u64 cells) {
  u32 start = (gpu::block_id() * gpu::block_size() + gpu::thread_id()) % (WORDS / 4 + 1);
  for (u32 n = 0; n < WORDS; n++) {
    u32 word = (start + n) % WORDS;
    u64 bits = gpu::atomic_load(&taken[word]);
    while (u64 starts = starts_of_runs(~bits, cells)) {
      u32 cell = __builtin_ctzl(starts);
      if (gpu::compare_exchange(&taken[word], bits, bits | lowest_bits(cells) << cell)) return word * WORD_CELLS + cell;
    }
  }
  return NO_CELL;
}

INLINE void release_words(u32 first, u32 count) {
  for (u32 n = 0; n < count; n++) gpu::atomic_store(&taken[first + n], 0ul);
}

// Takes all of the words, or none.
INLINE bool take_words(u32 first, u32 count) {
  for (u32 n = 0; n < count; n++) {
    u64 empty = 0;
    if (!gpu::compare_exchange(&taken[first + n], empty, FULL)) {
      release_words(first, n);
      return false;
    }
  }
  return true;
}

// A large block is whole words, found from the top down. A thread that loses its words to another goes on below them.
INLINE u64 take_large(u32 words) {
  for (bool has_lost = true; has_lost;) {
    has_lost = false;
    for (u32 word = WORDS, empty = 0; word-- > 0;) {
      empty = gpu::atomic_load(&taken[word]) == 0 ? empty + 1 : 0;
      if (empty < words) continue;
      if (take_words(word, words)) return word * WORD_CELLS;
      has_lost = true, empty = 0;
    }
  }
  return NO_CELL;
}

INLINE u8 *header_of(void *block) {
  u64 offset = u64(block) - HEADER_BYTES - u64(memory);
  if (offset >= sizeof memory || offset % CELL_BYTES) fail("free or realloc of a block that is not from the device heap");
  return (u8 *)block - HEADER_BYTES;
}

} // namespace heap

FALLBACK void *malloc(u64 size) {
  using namespace heap;
  keep_generic();
  if (size > sizeof memory) return nullptr;
  u64 cells = divide_up(size + HEADER_BYTES, CELL_BYTES);
  u64 cell = cells <= WORD_CELLS ? take_small(cells) : take_large(divide_up(cells, WORD_CELLS));
  if (cell == NO_CELL) return nullptr;
  gpu::fence_device();
  u8 *header = memory + cell * CELL_BYTES;
  *(u64 *)header = cells;
  return header + HEADER_BYTES;
}

FALLBACK void free(void *block) {
  using namespace heap;
  keep_generic();
  if (!block) return;
  u8 *header = header_of(block);
  u64 cells = *(u64 *)header, cell = (header - memory) / CELL_BYTES;
  gpu::fence_device();
  if (cells <= WORD_CELLS) gpu::fetch_and(&taken[cell / WORD_CELLS], ~(lowest_bits(cells) << cell % WORD_CELLS));
  else release_words(cell / WORD_CELLS, divide_up(cells, WORD_CELLS));
}

// NVIDIA's own heap cannot support realloc, since it does not tell a block's size.
FALLBACK void *realloc(void *block, u64 size) {
  using namespace heap;
  if (!block) return malloc(size);
  if (size == 0) return free(block), nullptr;
  u64 room = *(u64 *)header_of(block) * CELL_BYTES - HEADER_BYTES;
  if (size <= room && size >= room / 2) return block;
  void *moved = malloc(size);
  if (!moved) return size <= room ? block : nullptr;
  __builtin_memcpy(moved, block, min(size, room));
  free(block);
  return moved;
}

#endif
