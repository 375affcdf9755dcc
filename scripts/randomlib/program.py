"""A program under construction, and its random call graph over shared variables and pointers."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .dice import Dice

ARRAY_LENGTH = 4
# Bounds the calls that one function can lead to, and so the running time.
MAX_COST = 40


@dataclass(frozen=True)
class Symbol:
    name: str
    file: int
    is_static: bool


@dataclass(frozen=True)
class Function(Symbol):
    """`u32 name(u32 x)`. One that does not write may run in a parallel region."""

    writes: bool
    cost: int


@dataclass(frozen=True)
class Probe:
    """Statements, valid in any file, that fold what they observe into `x`."""

    text: str
    writes: bool


@dataclass
class File:
    name: str
    device_code: list[str] = field(default_factory=list)
    host_code: list[str] = field(default_factory=list)
    is_archived: bool = False
    needs_openmp_header: bool = False


class Program:
    def __init__(self, seed: int, files: int, is_cxx: bool) -> None:
        self.dice = Dice(seed, "call graph")
        self.suffix = ".cpp" if is_cxx else ".c"
        # In link order. Only `main` is never archived, so it comes first.
        self.files = [File("main"), *(File(f"more{number}") for number in range(1, files))]
        # The text of archive members that no link may take, by name.
        self.unused_members: dict[str, str] = {}
        self.probes: list[Probe] = []
        self.device_declarations: list[str] = []
        self.steps: list[str] = []
        # Each name is a `u32[ARRAY_LENGTH]`, or an expression that gives one.
        self.variables: list[Symbol] = []
        self.constants: list[Symbol] = []
        self.exported: list[Symbol] = []
        self.data_pointers: list[Symbol] = []
        self.function_pointers: list[Symbol] = []
        self.functions: list[Function] = []
        # Only these have their address taken. They come first and call through no pointer, so every call ends.
        self.callbacks: list[Function] = []

    def any_file(self, dice: Dice) -> int:
        return dice.below(len(self.files))

    def place(self, file: int, text: str) -> None:
        self.files[file].device_code.append(text.strip())

    def declare(self, text: str) -> None:
        self.device_declarations.append(text)

    def define(self, file: int, linkage: str, declarator: str, rest: str) -> None:
        self.place(file, f"{linkage} {declarator}{rest}")
        if "static" not in linkage:
            self.declare(f"extern {'HIDDEN ' * ('HIDDEN' in linkage)}{declarator};")

    def define_function(self, file: int, linkage: str, name: str, *lines: str) -> None:
        self.define(file, linkage, f"u32 {name}(u32 x)", "\n  ".join([" {", *lines, "return x;\n}"]))

    def observe(self, text: str, writes: bool = False) -> None:
        self.probes.append(Probe(text, writes))

    def add_array(self, number: int, constant: bool) -> None:
        file, element = self.any_file(self.dice), "const u32" if constant else "u32"
        values = f" = {self.dice.numbers(ARRAY_LENGTH)};"
        values = values if constant or self.dice.percent(70) else ";"
        name = f"{'constant' if constant else 'variable'}{number}_data"
        kind = self.dice.choice(["exported", "HIDDEN", "static", "local"])
        if kind == "local":
            body = f" {{\n  static {element} data[{ARRAY_LENGTH}]{values}\n  return data;\n}}"
            self.define(file, "", f"{element} *{name}(void)", body)
            name += "()"
        else:
            # Statics of different files share a few names.
            name = self.unused_static_name(file) if kind == "static" else name
            self.define(file, kind.replace("exported", ""), f"{element} {name}[{ARRAY_LENGTH}]", values)
        symbol = Symbol(name, file, is_static=kind == "static")
        (self.constants if constant else self.variables).append(symbol)
        if kind == "exported" and not constant:
            self.exported.append(symbol)

    def unused_static_name(self, file: int) -> str:
        return f"own{sum(it.is_static and it.file == file for it in self.variables + self.constants)}_data"

    def add_pointer(self, number: int, to_function: bool) -> None:
        file, name = self.any_file(self.dice), f"pointer{number}_slot"
        self.define(file, "HIDDEN", f"u32 (*{name})(u32)" if to_function else f"const u32 *{name}", ";")
        (self.function_pointers if to_function else self.data_pointers).append(Symbol(name, file, is_static=False))

    def stir(self) -> str:
        """With the 1, `x` does not stay 0, which would hide all that follows."""
        return f"x = x * {self.dice.number()} + (x >> 15) + 1;"

    def statement(self, file: int, writes: bool, callees: list[Function]) -> str:
        """Changes `x`. Adds what it may call to `callees`."""
        dice = self.dice

        def pick(symbols: list[Symbol] | list[Function]) -> str:
            return dice.choice([it for it in symbols if it.file == file or not it.is_static]).name

        def call() -> str:
            fitting = [it for it in self.functions if (writes or not it.writes) and it.cost <= MAX_COST]
            name = pick(fitting)
            callees.extend(it for it in fitting if it.name == name)
            return f"{name}(x)"

        def call_pointer() -> str:
            pointer = pick(self.function_pointers)
            callees.append(max(self.callbacks, key=lambda it: it.cost))
            return f"if ({pointer}) x += {pointer}(x);"

        arrays, index = self.variables + self.constants, f"[(x >> {dice.below(24)}) % {ARRAY_LENGTH}]"
        forms: list[Callable[[], str]] = [
            lambda: f"x += {pick(arrays)}{index};",
            lambda: f"x ^= {call()};",
            lambda: f"if (x & {1 << dice.between(8, 23)}) x += {call()};",
            lambda: f"if ({(pointer := pick(self.data_pointers))}) x ^= {pointer}{index};",
            lambda: f"x += {pick(self.data_pointers)} == {pick(arrays)};",
            lambda: f"x += {pick(self.function_pointers)} == {pick(self.callbacks)};",
        ]
        if writes:
            forms += [
                lambda: f"{pick(self.variables)}{index} = x;",
                lambda: f"x ^= {pick(self.variables)}{index} += x;",
                lambda: f"{pick(self.data_pointers)} = {pick(arrays)};",
                lambda: f"{pick(self.function_pointers)} = {pick(self.callbacks)};",
                lambda: f"put_in_team_memory(x); x += get_from_team_memory() >> {dice.between(1, 8)};",
                call_pointer,
            ]
        while True:
            try:
                return f"{dice.choice(forms)()}\n  {self.stir()}"
            except (IndexError, ValueError):
                # The form needs a symbol that this file cannot see, or that does not exist yet.
                if not any(it.file == file or not it.is_static for it in arrays):
                    return f"x ^= {self.dice.number()};"

    def statements(self, file: int, writes: bool, count: int) -> tuple[str, int]:
        """The text, and a bound on the calls it makes."""
        callees: list[Function] = []
        text = "\n  ".join(self.statement(file, writes, callees) for _ in range(count))
        return text, 1 + sum(callee.cost for callee in callees)

    def add_function(self, number: int) -> None:
        dice, file, name = self.dice, self.any_file(self.dice), f"function{number}_body"
        writes = dice.percent(60)
        text, cost = self.statements(file, writes, dice.between(1, 3))
        linkage = dice.choice(["", "", "static"])
        if dice.percent(10):
            text = f"if (x % 4) return {name}(x - 1) * {self.dice.number()} ^ x;\n  {text}"
        if not linkage and dice.percent(20):
            self.place((file + 1) % len(self.files), f"WEAK u32 {name}(u32 x) {{ return x + 1; }}")
        attribute = dice.choice(["", " NOINLINE"])
        self.define_function(file, linkage + attribute, name, text)
        self.functions.append(Function(name, file, bool(linkage), writes, cost))

    def add_kernel(self, name: str, probes: list[Probe], may_be_parallel: bool) -> None:
        file = self.any_file(self.dice)
        observed = "".join(f"\n  {probe.text}\n  {self.stir()}" for probe in probes)
        serial, _ = self.statements(file, writes=True, count=3)
        parallel, _ = self.statements(file, writes=False, count=2)
        start = f"#pragma omp target map(tofrom: sum)\n  {{\n  u32 x = seed;\n  {serial}{observed}"
        loop = "for (u32 i = 0; i < 70; i++) {{\n  u32 x = seed + i;\n  {}\n  sum += x;\n  }}"
        forms = [
            f"{start}\n  sum = x;\n  }}",
            f"{start}\n  seed = x;\n#pragma omp parallel for reduction(+: sum)\n  {loop.format(parallel)}\n  }}",
        ]
        if not any(probe.writes for probe in probes):
            teams = "#pragma omp target teams distribute parallel for num_teams(2) reduction(+: sum)"
            forms.append(f"{teams}\n  {loop.format(parallel + observed)}")
        body = self.dice.choice(forms if may_be_parallel else forms[:1])
        on_host = "\n".join(line for line in body.split("\n") if not line.startswith("#pragma"))
        self.add_step(file, name, body, on_host)

    def add_update(self, number: int) -> None:
        """The host overwrites a device variable, and reads another back. Its own copies stay in step."""
        written, read = (self.dice.choice(self.exported).name for _ in range(2))
        write = f"  {written}[seed % {ARRAY_LENGTH}] = seed;"
        add_up = f"  for (int i = 0; i < {ARRAY_LENGTH}; i++) sum += {read}[i];"
        element = f"{written}[seed % {ARRAY_LENGTH}:1]"
        on_device = (
            f"{write}\n#pragma omp target update to({element})\n"
            f"  u32 own[{ARRAY_LENGTH}];\n  __builtin_memcpy(own, {read}, sizeof own);\n"
            f"#pragma omp target update from({read})\n{add_up}\n  __builtin_memcpy({read}, own, sizeof own);"
        )
        self.add_step(self.any_file(self.dice), f"update{number}", on_device, f"{write}\n{add_up}")

    def add_step(self, file: int, name: str, on_device: str, on_host: str) -> None:
        for function, body in ((f"u32 {name}", on_device), (f"UNOPTIMIZED u32 {name}_on_host", on_host)):
            self.files[file].host_code.append(f"{function}(u32 seed) {{\n  u32 sum = 0;\n{body}\n  return sum;\n}}")
        self.steps.append(name)

    def sources(self) -> dict[str, str]:
        order = [step for _ in range(4) for step in self.dice.shuffled(self.steps)]
        checks = "".join(f"  CHECK({step}, {self.dice.number()});\n" for step in order)
        steps = [f"u32 {step}(u32), {step}_on_host(u32);" for step in self.steps]
        sources = {"program.h": HEADER + block([*HELPERS, *self.device_declarations], steps)}
        for file in self.files:
            is_main = file is self.files[0]
            text = block(file.device_code + HELPER_DEFINITIONS * is_main, file.host_code) + (MAIN % checks) * is_main
            sources[file.name + self.suffix] = (
                "#include <omp.h>\n" * (is_main or file.needs_openmp_header) + INCLUDE + text
            )
        return sources | {name + self.suffix: text for name, text in self.unused_members.items()}

    def link_inputs(self) -> tuple[list[str], list[str]]:
        """The sources of the objects, and those of the archive that follows them."""
        objects = [file.name for file in self.files if not file.is_archived]
        members = sorted([*(file.name for file in self.files if file.is_archived), *self.unused_members])
        return [name + self.suffix for name in objects], [name + self.suffix for name in members]


def block(device_code: list[str], host_code: list[str]) -> str:
    lines = ["BEGIN_C", "#pragma omp declare target", *device_code, "#pragma omp end declare target", *host_code]
    return "\n".join([*lines, "END_C\n"])


INCLUDE = '#include "program.h"\n'

HEADER = """\
#pragma clang diagnostic ignored "-Wunused"
#pragma clang diagnostic ignored "-Wunneeded-internal-declaration"
#define HIDDEN __attribute__((visibility("hidden")))
#define NOINLINE __attribute__((noinline))
#define UNOPTIMIZED __attribute__((optnone))
#define WEAK __attribute__((weak))
#ifdef __cplusplus
#define BEGIN_C extern "C" {
#define END_C }
#else
#define BEGIN_C
#define END_C
#endif
typedef unsigned u32;
BEGIN_C
int printf(const char *, ...);
END_C
"""

HELPERS = [
    "void put_in_team_memory(u32 x);",
    "u32 get_from_team_memory(void);",
    "// The address as the linker made it, whatever the compiler assumes of it.",
    "// A volatile local would not do: OpenMPOpt sees through it.",
    "extern volatile u32 unknown_zero;",
    "static inline unsigned long address(const volatile void *p) { return (unsigned long)p >> unknown_zero; }",
]

HELPER_DEFINITIONS = [
    "volatile u32 unknown_zero = 0;",
    "HIDDEN u32 team_memory __attribute__((loader_uninitialized));",
    "#pragma omp allocate(team_memory) allocator(omp_pteam_mem_alloc)",
    "NOINLINE void put_in_team_memory(u32 x) { team_memory = x; }",
    "NOINLINE u32 get_from_team_memory(void) { return team_memory; }",
]

MAIN = """
// With an argument, the program prints every result.
static int lists_all, wrong;

UNOPTIMIZED static void compare(const char *step, u32 on_device, u32 on_host) {
  if (lists_all || on_device != on_host) printf("%%s: device %%u, host %%u\\n", step, on_device, on_host);
  wrong |= on_device != on_host;
}
#define CHECK(step, seed) compare(#step, step(seed), step##_on_host(seed))

UNOPTIMIZED static void check_all(void) {
%s}

int main(int count, char **arguments) {
  // This kernel shares nothing, so there are two parts even if pointers tie all the others together.
  int on_host;
#pragma omp target map(from: on_host)
  on_host = omp_is_initial_device();
  if (on_host) return printf("ran on the host\\n"), 1;
  lists_all = count > 1;
  check_all();
  printf(wrong ? "failed\\n" : "passed\\n");
  return wrong;
}
"""
