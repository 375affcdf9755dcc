// The forms of new that return null when the heap is full.
// Provides: _ZSt7nothrow _Zn[wa]m*nothrow_t _Zd[la]Pv*nothrow_t
#include "../base/aligned.h"

namespace std {
struct nothrow_t {};
[[gnu::weak]] extern const nothrow_t nothrow{};
} // namespace std

using Quiet = const std::nothrow_t &;

#define DEFINE_OPERATORS(NEW, DELETE)                                                                                  \
  [[gnu::weak]] void *operator NEW(u64 size, Quiet) noexcept { return malloc(max(size, 1ul)); }                        \
  [[gnu::weak]] void *operator NEW(u64 size, std::align_val_t to, Quiet) noexcept { return new_aligned(size, to); }    \
  [[gnu::weak]] void operator DELETE(void *block, Quiet) noexcept { free(block); }                                     \
  [[gnu::weak]] void operator DELETE(void *start, std::align_val_t, Quiet) noexcept { delete_aligned(start); }
DEFINE_OPERATORS(new, delete)
DEFINE_OPERATORS(new[], delete[])
