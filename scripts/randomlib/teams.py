"""Kernels with different launch bounds that share callees, which have barriers, shared memory or many registers."""

from dataclasses import dataclass

from .dice import Dice
from .program import Program

MOST_THREADS = 1024

# A GPU runs these kernels without the OpenMP runtime, which would keep the callees with them.
DECLARATIONS = """\
#define PRAGMA(text) _Pragma(#text)
#ifdef ON_GPU
#define THREADS(count) count
#define TEAM(count) PRAGMA(omp target teams ompx_bare num_teams(1) thread_limit(count) map(from: results))
#else
#define THREADS(count) 3
#define TEAM(count) PRAGMA(omp target parallel num_threads(3) map(from: results))
#endif
#if defined ON_GPU && defined __AMDGPU__
#define FENCE __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup")
#define BARRIER FENCE, __builtin_amdgcn_s_barrier(), FENCE;
#define THREAD __builtin_amdgcn_workitem_id_x()
#elif defined ON_GPU && defined __NVPTX__
#define BARRIER __syncthreads();
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#else
int omp_get_thread_num(void);
#define BARRIER PRAGMA(omp barrier)
#define THREAD omp_get_thread_num()
#endif
// The stock link fails if an NVIDIA function takes more registers than one of its kernels has.
#ifdef __NVPTX__
#define HELD
#else
#define HELD volatile
#endif"""


@dataclass(frozen=True)
class Callee:
    name: str
    twin: str
    """Does to all of `results` on the host what a team's calls do to the `x` of each thread."""


def for_all(statement: str) -> str:
    return f"  for (u32 t = 0; t < count; t++) {statement}\n"


def define(program: Program, dice: Dice, file: int, name: str, body: str) -> None:
    linkage = dice.choice(["", "NOINLINE", "NOINLINE"])
    program.define(file, linkage, f"u32 {name}(u32 x, u32 count)", f" {{\n  {body}\n  return x;\n}}")


def exchange(program: Program, dice: Dice, name: str, inner: Callee | None) -> Callee:
    """Its values wait in shared memory while the inner function runs."""
    file, factor, shift = program.any_file(dice), dice.number(), dice.between(1, 100)
    cells = f"{name}_cells"
    program.place(file, f"HIDDEN u32 {cells}[{MOST_THREADS + dice.below(5)}] __attribute__((loader_uninitialized));")
    program.place(file, f"#pragma omp allocate({cells}) allocator(omp_pteam_mem_alloc)")
    program.files[file].needs_openmp_header = True
    call = f"x = {inner.name}(x, count);" if inner else ""
    read = f"x += {cells}[(THREAD + {shift}) % count];"
    define(program, dice, file, name, f"{cells}[THREAD] = x * {factor}; {call}\n  BARRIER\n  {read}\n  BARRIER")
    steps = [
        f"  {{ u32 {cells}[{MOST_THREADS}];\n",
        for_all(f"{cells}[t] = results[t] * {factor};"),
        inner.twin if inner else "",
        for_all(f"results[t] += {cells}[(t + {shift}) % count]; }}"),
    ]
    return Callee(name, "".join(steps))


def hungry(program: Program, dice: Dice, name: str) -> Callee:
    """It holds many values: in some programs, more than the largest block leaves registers for."""
    file, values = program.any_file(dice), range(dice.choice([12, 40, 140]))
    program.place(file, f"static HELD u32 {name}_factor = {dice.number()};")
    loads = " ".join(f"u32 v{it} = {name}_factor * (x + {it});" for it in values)
    uses = " ".join(f"x = (x * 3 + v{it}) ^ {name}_factor;" for it in reversed(values))
    define(program, dice, file, name, f"{loads}\n  {uses}")
    return Callee(name, for_all(f"results[t] = {name}(results[t], count);"))


def teams(program: Program, dice: Dice) -> None:
    program.declare(DECLARATIONS)
    callees = [hungry(program, dice, "hungry_callee")]
    for number in range(dice.between(1, 3)):
        callees.append(exchange(program, dice, f"exchange{number}", dice.choice([None, *callees])))
    for number, bound in enumerate(dice.shuffled([32, 64, 96, 256, 512, MOST_THREADS])[: dice.between(2, 3)]):
        called = dice.shuffled(callees)[: dice.between(1, 3)]
        start = f"  const u32 count = THREADS({bound});\n  u32 results[THREADS({bound})];\n"
        calls = " ".join(f"x = {it.name}(x, count);" for it in called)
        kernel = f"  TEAM({bound})\n  {{ u32 x = seed + THREAD; {calls} results[THREAD] = x; }}\n"
        twin = for_all("results[t] = seed + t;") + "".join(it.twin for it in called)
        end = for_all("sum = sum * 31 + results[t];")
        program.add_step(program.any_file(dice), f"team{number}", start + kernel + end, start + twin + end)
