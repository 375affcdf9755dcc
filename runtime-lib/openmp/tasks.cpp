// Tasks. Each runs at once on the thread that makes it, so every dependence is met and nothing is left to wait for.
#include "settings.h"
#include "stack.h"

struct Task;
using TaskRoutine = i32 (*)(i32 thread, Task *);

// The compiler's view. The task's private variables follow it.
struct Task {
  void *shared_variables;
  TaskRoutine routine;
  i32 next_piece;
  TaskRoutine destructors;
};

enum TaskFlag : i32 { IS_FINAL = 2, HAS_DESTRUCTORS = 8 };

// Lies before each task.
struct alignas(STACK_ALIGNMENT) TaskHeader {
  u64 task_bytes;
  i32 flags;
  bool is_running;
  // An untied task runs in pieces, and submits itself again at the end of each.
  bool has_more;
  Settings outer;
};

INLINE TaskHeader &header_of(Task *task) { return ((TaskHeader *)task)[-1]; }

ENTRY Task *__kmpc_omp_task_alloc(Location *, i32, i32 flags, u64 task_bytes, u64 shared_bytes, TaskRoutine routine) {
  task_bytes = align_up(task_bytes, STACK_ALIGNMENT);
  TaskHeader *header = (TaskHeader *)push(sizeof(TaskHeader) + task_bytes + shared_bytes);
  header->task_bytes = task_bytes, header->flags = flags, header->is_running = header->has_more = false;
  Task *task = (Task *)(header + 1);
  task->shared_variables = (u8 *)task + task_bytes, task->routine = routine, task->next_piece = 0;
  return task;
}

INLINE void discard(i32 thread, Task *task) {
  if (header_of(task).flags & HAS_DESTRUCTORS) task->destructors(thread, task);
  pop(&header_of(task));
}

// Between these two, the compiler calls the routine of a task whose `if` is false.
ENTRY void __kmpc_omp_task_begin_if0(Location *, i32, Task *task) {
  TaskHeader &header = header_of(task);
  header.is_running = true;
  header.outer = Settings::own();
  settings::set_task_kind(header.flags & IS_FINAL || header.outer.task_kind == FINAL_TASK ? FINAL_TASK : EXPLICIT_TASK);
}

ENTRY void __kmpc_omp_task_complete_if0(Location *, i32 thread, Task *task) {
  TaskHeader &header = header_of(task);
  while (header.has_more) {
    header.has_more = false;
    task->routine(thread, task);
  }
  header.outer.apply();
  discard(thread, task);
}

ENTRY i32 __kmpc_omp_task(Location *where, i32 thread, Task *task) {
  header_of(task).has_more = true;
  if (header_of(task).is_running) return 0;
  __kmpc_omp_task_begin_if0(where, thread, task);
  __kmpc_omp_task_complete_if0(where, thread, task);
  return 0;
}

ENTRY i32 __kmpc_omp_task_with_deps(Location *where, i32 thread, Task *task, i32, void *, i32, void *) {
  return __kmpc_omp_task(where, thread, task);
}

enum TaskloopClause : i32 { NO_CLAUSE, GRAINSIZE, NUM_TASKS };
using TaskCopier = void (*)(Task *to, Task *from, i32 has_last);

// `first` and `last` point into `pattern`, which is copied for each task and never run itself.
ENTRY void __kmpc_taskloop_5(Location *where, i32 thread, Task *pattern, i32, u64 *first, u64 *last, i64 step, i32,
                             i32 clause, u64 amount, i32 is_strict, TaskCopier finish_copy) {
  i64 span = step > 0 ? *last - *first : *first - *last;
  u64 count = span < 0 ? 0 : span / (step > 0 ? step : -step) + 1;
  amount = max(amount, 1ul);
  bool has_fixed_length = clause == GRAINSIZE && is_strict;
  u64 tasks = has_fixed_length ? divide_up(count, amount) : clause == GRAINSIZE ? max(count / amount, 1ul) : amount;
  TaskHeader &header = header_of(pattern);
  for (u64 done = 0; done < count; tasks--) {
    u64 length = has_fixed_length ? min(amount, count - done) : divide_up(count - done, tasks);
    Task *task = __kmpc_omp_task_alloc(where, thread, header.flags, header.task_bytes, 0, pattern->routine);
    __builtin_memcpy(task, pattern, header.task_bytes);
    ((u64 *)task)[first - (u64 *)pattern] = *first + done * step;
    done += length;
    ((u64 *)task)[last - (u64 *)pattern] = *first + (done - 1) * step;
    if (finish_copy) finish_copy(task, pattern, done == count);
    __kmpc_omp_task(where, thread, task);
  }
  discard(thread, pattern);
}

ENTRY void __kmpc_taskloop(Location *where, i32 thread, Task *pattern, i32 condition, u64 *first, u64 *last, i64 step,
                           i32 no_group, i32 clause, u64 amount, TaskCopier finish_copy) {
  __kmpc_taskloop_5(where, thread, pattern, condition, first, last, step, no_group, clause, amount, false, finish_copy);
}

// Tasks of one group never overlap, so they reduce straight into the group's variable.
ENTRY void *__kmpc_task_reduction_get_th_data(i32, void *, void *variable) { return variable; }
ENTRY void *__kmpc_taskred_init(i32, i32, void *) { return nullptr; }
ENTRY void *__kmpc_taskred_modifier_init(Location *, i32, i32, i32, void *) { return nullptr; }
ENTRY void __kmpc_task_reduction_modifier_fini(Location *, i32, i32) {}

ENTRY void __kmpc_taskgroup(Location *, i32) {}
ENTRY void __kmpc_end_taskgroup(Location *, i32) {}
ENTRY i32 __kmpc_omp_taskwait(Location *, i32) { return 0; }
ENTRY i32 __kmpc_omp_taskyield(Location *, i32, i32) { return 0; }
ENTRY void __kmpc_omp_wait_deps(Location *, i32, i32, void *, i32, void *) {}
ENTRY void __kmpc_omp_taskwait_deps_51(Location *, i32, i32, void *, i32, void *, i32) {}
ENTRY i32 __kmpc_omp_reg_task_with_affinity(Location *, i32, Task *, i32, void *) { return 0; }
