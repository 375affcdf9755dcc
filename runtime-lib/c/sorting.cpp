// Sorting an array, and searching a sorted one.
// Provides: qsort bsearch
#include "../base/basics.h"

using Comparison = int (*)(const void *, const void *);

FALLBACK void *bsearch(const void *key, const void *items, u64 count, u64 size, Comparison compare) {
  for (u64 low = 0, high = count; low < high;) {
    u64 middle = low + (high - low) / 2;
    int order = compare(key, (u8 *)items + middle * size);
    if (order == 0) return (u8 *)items + middle * size;
    if (order < 0) high = middle;
    else low = middle + 1;
  }
  return nullptr;
}

// A heap sort, which needs neither memory nor recursion.
FALLBACK void qsort(void *items, u64 count, u64 size, Comparison compare) {
  auto at = [&](u64 index) { return (u8 *)items + index * size; };
  auto swap = [&](u8 *left, u8 *right) {
    for (u64 n = 0; n < size; n++) {
      u8 byte = left[n];
      left[n] = right[n], right[n] = byte;
    }
  };
  for (u64 unsifted = count / 2; count > 1;) {
    if (unsifted > 0) unsifted--;
    else swap(at(0), at(--count));
    for (u64 parent = unsifted, child; (child = 2 * parent + 1) < count; parent = child) {
      child += child + 1 < count && compare(at(child), at(child + 1)) < 0;
      if (compare(at(parent), at(child)) >= 0) break;
      swap(at(parent), at(child));
    }
  }
}
