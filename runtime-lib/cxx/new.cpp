// The ordinary forms of new and delete. The OpenMP runtime holds this file too.
// Provides: _Zn[wa]m _Zn[wa]mSt11align_val_t _Zd[la]Pv _Zd[la]Pvm _Zd[la]PvSt11align_val_t _Zd[la]PvmSt11align_val_t
#include "../base/aligned.h"
#include "../base/fail.h"

// Device code has no exceptions, so a full heap ends the kernel.
#define DEFINE_OPERATORS(NEW, DELETE)                                                                                  \
  [[gnu::weak]] void *operator NEW(u64 size) { return allocate_or_fail(size); }                                        \
  [[gnu::weak]] void *operator NEW(u64 size, std::align_val_t to) { return or_fail(new_aligned(size, to)); }           \
  [[gnu::weak]] void operator DELETE(void *block) noexcept { free(block); }                                            \
  [[gnu::weak]] void operator DELETE(void *block, u64) noexcept { free(block); }                                       \
  [[gnu::weak]] void operator DELETE(void *start, std::align_val_t) noexcept { delete_aligned(start); }                \
  [[gnu::weak]] void operator DELETE(void *start, u64, std::align_val_t) noexcept { delete_aligned(start); }
DEFINE_OPERATORS(new, delete)
DEFINE_OPERATORS(new[], delete[])
