// OpenMP's control variables. Each thread has its own, but only those that the part can change or ask for.
#pragma once

#include "../base/abi.h"
#include "../base/link.h"

// The values of omp_sched_t.
enum ScheduleKind : u32 { KIND_STATIC = 1, KIND_DYNAMIC, KIND_GUIDED, KIND_MONOTONIC = 1u << 31 };
enum TaskKind : u8 { IMPLICIT_TASK, EXPLICIT_TASK, FINAL_TASK };
constexpr u64 DEFAULT_ALLOCATOR = 1;

// Each one's type, name and first value, and whether it is stored.
#define FOR_EACH_SETTING(X)                                                                                            \
  X(u16, thread_count, gpu::MOST_THREADS, LINKS(omp_set_num_threads))                                                  \
  X(u8, active_levels, 1, LINKS(omp_set_max_active_levels))                                                            \
  X(u32, schedule_kind, KIND_DYNAMIC, LINKS(omp_set_schedule))                                                         \
  X(i32, schedule_chunk, 1, LINKS(omp_set_schedule))                                                                   \
  X(u64, allocator, DEFAULT_ALLOCATOR, LINKS(omp_set_default_allocator))                                               \
  X(i16, device, 0, LINKS(omp_set_default_device))                                                                     \
  X(u8, task_kind, IMPLICIT_TASK, LINKS(omp_in_final) || LINKS(omp_in_explicit_task))

namespace settings {

#define DEFINE_SETTING(Type, name, first, is_stored)                                                                   \
  static SHARED Type name##_of[gpu::MOST_THREADS];                                                                     \
  INLINE Type name(u32 thread = gpu::thread_id()) { return is_stored ? name##_of[thread] : Type(first); }              \
  INLINE void set_##name(Type value) {                                                                                 \
    if (is_stored) name##_of[gpu::thread_id()] = value;                                                                \
  }
FOR_EACH_SETTING(DEFINE_SETTING)

} // namespace settings

// A copy of them all. By default, the first values.
struct Settings {
#define DECLARE_SETTING(Type, name, first, is_stored) Type name = first;
  FOR_EACH_SETTING(DECLARE_SETTING)

  INLINE static Settings of(u32 thread) {
#define READ_SETTING(Type, name, first, is_stored) settings::name(thread),
    return {FOR_EACH_SETTING(READ_SETTING)};
  }

  INLINE static Settings own() { return of(gpu::thread_id()); }

  INLINE void apply() const {
#define WRITE_SETTING(Type, name, first, is_stored) settings::set_##name(name);
    FOR_EACH_SETTING(WRITE_SETTING)
  }
};
