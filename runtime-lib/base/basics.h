// What the OpenMP runtime and the support library have in common.
#pragma once

#include "gpu.h"

// Any other definition wins, such as a GPU C library's.
#define FALLBACK extern "C" [[gnu::weak]]

#define HEAP_IS_FULL "the device heap is full: link with a larger OFFLINK_DEVICE_HEAP"

// Runs `action` with the variadic arguments that follow `last`.
#define WITH_LIST(last, action)                                                                                        \
  ({                                                                                                                   \
    __builtin_va_list list;                                                                                            \
    __builtin_va_start(list, last);                                                                                    \
    int result = action;                                                                                               \
    __builtin_va_end(list);                                                                                            \
    result;                                                                                                            \
  })

extern "C" void *malloc(u64 size);
extern "C" void free(void *block);

template <class T> INLINE T min(T a, T b) { return a < b ? a : b; }
template <class T> INLINE T max(T a, T b) { return a < b ? b : a; }
template <class T> INLINE constexpr T divide_up(T value, T unit) { return value / unit + (value % unit != 0); }
INLINE u64 align_up(u64 value, u64 alignment) { return (value + alignment - 1) & -alignment; }
