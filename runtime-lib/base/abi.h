// What the runtime shares with the compiler and with libomptarget.
#pragma once

#include "basics.h"

// An entry is a function of the runtime that compiled code calls.
#define ENTRY extern "C"
// OpenMPOpt merges repeated calls of some queries within a function. That goes wrong once parallel regions have been
// inlined into it, unless the queries were inlined too.
#define INLINE_ENTRY extern "C" [[gnu::always_inline]]
// OpenMPOpt must find these as calls. It removes the attribute.
#define VISIBLE_ENTRY extern "C" [[gnu::noinline]]

// The entries for loops come in four forms: for signed and unsigned indices of 4 and 8 bytes.
#define FOR_EACH_INDEX_TYPE(DEFINE) DEFINE(4, i32, u32) DEFINE(4u, u32, u32) DEFINE(8, i64, u64) DEFINE(8u, u64, u64)

// A place in the source, which the runtime never reads.
struct Location;

struct KernelEnvironment {
  bool runtime_drives_workers;
  bool may_nest;
  u8 mode;
};
// The bits of `mode`. A kernel that was written as generic and then turned SPMD has both.
constexpr u8 GENERIC_MODE_BIT = 1, SPMD_MODE_BIT = 2;

// Only a kernel with a reduction over teams has one, or since LLVM 23 one with `dyn_groupprivate`. Others get ~0.
#if __clang_major__ < 23
struct LaunchEnvironment {
  u32 teams_finished;
  u32 unused;
  void *reduction_buffer;
};
#else
// Where `dyn_groupprivate` memory lies. The last two are for more than fits into shared memory.
enum GroupMemory : u8 { IN_SHARED_MEMORY, NOWHERE, IN_FALLBACK_BUFFER };

struct LaunchEnvironment {
  void *reduction_buffer;
  u8 *fallback_buffer;
  u32 teams_finished;
  u32 group_bytes;
  GroupMemory group_memory;
};
#endif

struct IndirectFunction {
  void *on_host;
  void *on_device;
};

struct DeviceEnvironment {
  u32 debug_bits;
  u32 device_count;
  u32 device_number;
  u32 dynamic_shared_bytes;
  u64 ticks_per_second;
  IndirectFunction *indirect_functions;
  u64 indirect_function_count;
  u64 hardware_parallelism;
};

// The host fills it in when it loads the image.
[[gnu::weak, gnu::used, gnu::visibility("protected"), clang::loader_uninitialized]]
DeviceEnvironment __attribute__((address_space(4))) __omp_rtl_device_environment;

enum Schedule : i32 {
  STATIC_CHUNKED = 33,
  GUIDED = 36,
  RUNTIME = 37,
  AUTO = 38,
  STATIC_FOR_SIMD = 45,
  GUIDED_FOR_SIMD = 46,
  RUNTIME_FOR_SIMD = 47,
  FIRST_ORDERED = 65,
  DISTRIBUTE_CHUNKED = 91,
  // Clang 23 has one loop, over all threads of all teams, for a combined construct with a reduction.
  OVER_ALL_TEAMS = 93,
};

// The higher bits say monotonic or not, and every schedule here is monotonic.
INLINE i32 without_modifiers(i32 schedule) { return schedule & 0xffff; }
