"""What a linker must get right besides the call graph. Each feature adds definitions, and probes that observe them."""

from collections.abc import Callable
from dataclasses import dataclass

from .dice import Dice
from .program import ARRAY_LENGTH, Program, Symbol
from .teams import teams

# Hidden, because the stock wrapper takes every member with a visible symbol that is new to it.
UNUSED_MEMBER = """\
#pragma omp declare target
#ifdef __cplusplus
extern "C"
#endif
__attribute__((visibility("hidden"))) unsigned replaceable(unsigned x) { return 0; }
#pragma omp end declare target
"""


def some_files(program: Program, dice: Dice, least: int) -> list[int]:
    files = dice.shuffled(range(len(program.files)))
    return files[: dice.between(least, len(files))]


def visibility(dice: Dice) -> str:
    """The host registers a variable that is not hidden, which keeps it exported."""
    return dice.choice(["", "HIDDEN"])


def inlining(dice: Dice) -> str:
    return dice.choice(["", "NOINLINE"])


def observe_call(program: Program, dice: Dice, name: str, *lines: str, file: int, writes: bool = False) -> None:
    program.define_function(file, inlining(dice), name, *lines)
    program.observe(f"x = {name}(x);", writes)


def sections(program: Program, dice: Dice) -> None:
    """LTO moves a variable that an earlier file names, so other files reach these through functions."""
    for section in ["table_a", "table_b"][: dice.between(1, 2)]:
        element, getters = dice.choice(["u32", "const u32"]), []
        for file in some_files(program, dice, 2):
            linkage = dice.choice(["", "HIDDEN", "static"])
            # clang emits a file's statics in one order for the host and in another for the device.
            for number in range(1 if linkage == "static" else dice.between(1, 2)):
                name = f"{section}_{dice.below(100)}_{file}_{number}"
                attributes = f'{linkage} __attribute__((used, section("{section}")))'
                program.place(file, f"{attributes} {element} {name} = {dice.number()};")
                if dice.percent(70):
                    program.define(file, inlining(dice), f"{element} *get_{name}(void)", f" {{ return &{name}; }}")
                    getters.append(f"get_{name}()")
        if len(getters) > 1:
            program.observe(" ".join(f"x = 2 * x + (address({getters[0]}) < address({it}));" for it in getters[1:]))
        if getters and element == "u32":
            program.observe(f"x ^= *(volatile u32 *){dice.choice(getters)} += x;", writes=True)
        if len(getters) < 2 or dice.percent(70):
            program.declare(f"extern HIDDEN {element} __start_{section}[], __stop_{section}[];")
            walk = f"for (const volatile u32 *p = __start_{section}; p < __stop_{section}; p++) x = x * 31 + *p;"
            observe_call(program, dice, f"walk_{section}", walk, file=program.any_file(dice))


def labels(program: Program, dice: Dice) -> None:
    for name in ["interpret_a", "interpret_b"][: dice.between(1, 2)]:
        length, cases = dice.choice([3, 8, 64, 200]), range(3)
        targets = [f"&&case{dice.below(len(cases)) if it >= len(cases) else it}" for it in range(length)]
        element, entry = dice.choice(["void *const", "void *"]), f"table[(x >> 9) % {length}]"
        if dice.percent(30):
            element, entry = "const long", f"((char *)&&case0 + {entry})"
            targets = [f"(char *){target} - (char *)&&case0" for target in targets]
        lines = [f"static {element} table[] = {{{', '.join(targets)}}};", "u32 left = 9;", f"goto *{entry};"]
        lines += [f"case{it}: x = x * {dice.number()} + {it}; if (--left) goto *{entry}; goto end;" for it in cases]
        # Static, because OpenMPOpt clones a visible function when it compiles, and the clone jumps into the original.
        file = program.any_file(dice)
        program.define_function(file, "static", f"{name}_loop", *lines, "end:")
        observe_call(program, dice, name, f"x = {name}_loop(x);", file=file)


def add_common(program: Program, dice: Dice, name: str, is_defined: bool) -> None:
    linkage, files = visibility(dice), some_files(program, dice, 2)
    shapes = [(dice.choice([1, 3, 16, 40]), 1 << dice.between(2, 12)) for _ in files]
    rests = [" __attribute__((common));"] * len(files)
    if is_defined:
        # It wins, and so must be fit for every use.
        shapes[0] = max(length for length, _ in shapes), max(alignment for _, alignment in shapes)
        rests[0] = f" = {dice.numbers(shapes[0][0])};"
    for file, (length, alignment), rest in zip(files, shapes, rests, strict=True):
        program.place(file, f"{linkage} __attribute__((aligned({alignment}))) u32 {name}[{length}]{rest}")
        fill = f"for (int i = 0; i < {length}; i++) x = x * 31 + (((volatile u32 *){name})[i] += x);"
        check = f"x += address({name}) % {alignment};"
        observe_call(program, dice, f"use_{name}{file}", fill, check, file=file, writes=True)


def commons(program: Program, dice: Dice) -> None:
    for name in ["common_a", "common_b"][: dice.between(1, 2)]:
        add_common(program, dice, name, is_defined=False)


def defined_commons(program: Program, dice: Dice) -> None:
    """One of the files has a real definition."""
    add_common(program, dice, "defined_common", is_defined=True)


def weak(program: Program, dice: Dice) -> None:
    """Several weak definitions of a name, of which the first wins unless there is a strong one."""
    for number in range(dice.between(2, 3)):
        name, kind, linkage = f"weak{number}_name", dice.choice(["function", "u32", "const u32"]), visibility(dice)
        for order, file in enumerate(some_files(program, dice, 2)):
            own = linkage if order == 0 and dice.percent(50) else f"{linkage} WEAK"
            if kind == "function":
                count = f"static u32 state = {dice.number()};", "x += state += x;"
                program.define_function(file, f"{own} {inlining(dice)}", name, *count)
            else:
                program.define(file, own, f"{kind} {name}[{ARRAY_LENGTH}]", f" = {dice.numbers(ARRAY_LENGTH)};")
        if kind == "function":
            program.observe(f"x = {name}(x);", writes=True)
        else:
            share_array(program, name, is_constant=kind != "u32")


def share_array(program: Program, name: str, is_constant: bool) -> None:
    """Observes the array, and lets the call graph use it too."""
    (program.constants if is_constant else program.variables).append(Symbol(name, 0, is_static=False))
    program.observe(f"x ^= {name}[x % {ARRAY_LENGTH}]{'' if is_constant else ' += x'};", writes=not is_constant)


def weak_references(program: Program, dice: Dice) -> None:
    """Only some of the names have a definition."""
    for number in range(2):
        name, linkage, (user, owner, *_) = f"optional{number}", visibility(dice), some_files(program, dice, 2)
        is_function = dice.percent(50)
        declarator = f"u32 {name}(u32 x)" if is_function else f"u32 {name}"
        program.place(user, f"extern WEAK {linkage} {declarator};")
        if number and dice.percent(60):
            rest = f" {{ return x * {dice.number()}; }}" if is_function else f" = {dice.number()};"
            program.place(owner, f"{linkage} {declarator}{rest}")
        use = f"x += &{name} ? {name}{'(x)' * is_function} : {dice.number()};"
        observe_call(program, dice, f"try_{name}", use, file=user)


def define_alias(program: Program, file: int, linkage: str, declarator: str, target: str) -> None:
    program.place(file, f'extern {linkage} {declarator} __attribute__((alias("{target}")));')
    program.declare(f"extern {'HIDDEN ' * ('HIDDEN' in linkage)}{declarator};")


def aliases(program: Program, dice: Dice) -> None:
    file, names = program.any_file(dice), ["aliased_function", "function_alias", "second_function_alias"]
    count = f"static u32 state = {dice.number()};", "x += state += x;"
    program.define_function(file, f"{visibility(dice)} {inlining(dice)}", names[0], *count)
    for name in names[1 : dice.between(2, 3)]:
        define_alias(program, file, visibility(dice), f"u32 {name}(u32 x)", names[0])
        program.observe(f"x = {name}(x);", writes=True)
    program.observe(f"x = {names[0]}(x);", writes=True)


def weak_aliases(program: Program, dice: Dice) -> None:
    """A default handler, which another file may replace."""
    file, other, *_ = some_files(program, dice, 2)
    program.define_function(file, inlining(dice), "default_handler", "static u32 state;", "x += state += x;")
    define_alias(program, file, "WEAK", "u32 handler(u32 x)", "default_handler")
    if dice.percent(60):
        program.define_function(other, dice.choice(["", "WEAK"]), "handler", f"x *= {dice.number()};")
    program.observe("x = handler(x);", writes=True)
    program.observe("x = default_handler(x);", writes=True)


def variable_aliases(program: Program, dice: Dice) -> None:
    file, element = program.any_file(dice), dice.choice(["u32", "u32", "const u32"])
    names = ["aliased_variable", "variable_alias", "alias_of_alias"][: dice.between(2, 3)]
    program.define(file, visibility(dice), f"{element} {names[0]}", f" = {dice.number()};")
    for target, name in zip(names, names[1:], strict=False):
        define_alias(program, file, "HIDDEN", f"{element} {name}", target)
    # Volatile, because a compiler takes two names for two variables.
    for name in names:
        program.observe(f"x ^= *(volatile {element} *)&{name}{' += x' * (element == 'u32')};", element == "u32")
    program.observe(f"x += address(&{names[0]}) == address(&{names[-1]});")


def alignment(program: Program, dice: Dice) -> None:
    for number in range(dice.between(2, 4)):
        file, name, bytes_ = program.any_file(dice), f"aligned{number}_data", 1 << dice.between(4, 12)
        element, linkage = dice.choice(["u32", "const u32"]), dice.choice(["", "HIDDEN", "static"])
        values = f" = {dice.numbers(ARRAY_LENGTH)};" if element != "u32" or dice.percent(50) else ";"
        attributes = f"{linkage} __attribute__((aligned({bytes_})))"
        program.define(file, attributes, f"{element} {name}[{ARRAY_LENGTH}]", values)
        check = f"x += address({name}) % {bytes_} + {name}[x % {ARRAY_LENGTH}];"
        observe_call(program, dice, f"check_{name}", check, file=file)
        if linkage != "static":
            share_array(program, name, is_constant=element != "u32")


def add_nodes(program: Program, dice: Dice, kind: str, successors: list[int | None]) -> None:
    """Variables whose initializers point at each other, at their successor's value and perhaps at a function."""
    qualifier, has_calls = dice.choice(["", "const "]), dice.percent(30)
    # clang 22 cannot register a variable whose initializer has padding.
    fields = f"{qualifier}struct {kind} *next; const u32 *next_value; u32 (*call)(u32); u32 value, unused;"
    program.declare(f"struct {kind} {{ {fields} }};")
    for number, successor in enumerate(successors):
        file, name = program.any_file(dice), f"{kind}{number}_node"
        if has_calls:
            program.define_function(file, "static", f"{name}_call", f"x = x * {dice.number()} + 1;")
        links = "0, 0"
        if successor is not None:
            # Under its own name, a cycle within one file sends clang into an endless loop.
            program.place(file, f'extern {qualifier}struct {kind} {name}_next __asm__("{kind}{successor}_node");')
            links = f"&{name}_next, &{name}_next.value"
        values = f" = {{{links}, {f'{name}_call' if has_calls else 0}, {dice.number()}, 0}};"
        program.define(file, visibility(dice), f"{qualifier}struct {kind} {name}", values)
    for walk in range(2):
        start, sought = (f"&{kind}{dice.below(len(successors))}_node" for _ in range(2))
        visit = f"x = x * 31 + (p->value{'' if qualifier else ' += x'}) + (p == {sought});"
        visit += " if (p->next) x += *p->next_value;" + " x = p->call(x);" * has_calls
        lines = (
            f"{qualifier}struct {kind} *p = {start};",
            f"for (int i = 0; p && i < 7; i++, p = p->next) {{ {visit} }}",
        )
        observe_call(program, dice, f"walk_{kind}{walk}", *lines, file=program.any_file(dice), writes=not qualifier)


def chains(program: Program, dice: Dice) -> None:
    add_nodes(program, dice, "chain", [*range(1, dice.between(2, 5)), None])


def cycles(program: Program, dice: Dice) -> None:
    """A cycle of one is a variable that holds its own address."""
    add_nodes(program, dice, "cycle", [*range(1, dice.between(1, 4)), 0])


def add_constructors(program: Program, dice: Dice, trace: str, priorities: list[int | None]) -> None:
    # If it is not volatile, the optimizer may run the constructors itself.
    element = dice.choice(["u32", "volatile u32"])
    program.define(program.any_file(dice), visibility(dice), f"{element} {trace}", f" = {dice.number()};")
    for number, priority in enumerate(priorities):
        name, step = f"{trace}{number}_start", f"{trace} = {trace} * 31 + {dice.number()};"
        if program.suffix == ".cpp" and dice.percent(50):
            attribute = f"__attribute__((init_priority({priority})))" if priority else ""
            text = f"HIDDEN struct {name}_type {{ {name}_type() {{ {step} }} }} {name} {attribute};"
        else:
            attribute = f"constructor({priority})" if priority else "constructor"
            text = f"__attribute__(({attribute})) static void {name}(void) {{ {step} }}"
        program.place(program.any_file(dice), text)
    program.observe(f"x += {trace};")


def constructors(program: Program, dice: Dice) -> None:
    add_constructors(program, dice, "trace", dice.shuffled([101, 200, 999, 1000, 20000, None])[: dice.between(2, 5)])


def constructor_ties(program: Program, dice: Dice) -> None:
    """Constructors of one priority run in link order."""
    priority = dice.choice(["", "(300)"])
    program.define(program.any_file(dice), visibility(dice), "volatile u32 tied_trace", " = 1;")
    for file in some_files(program, dice, 2):
        step = f"tied_trace = tied_trace * 31 + {dice.number()};"
        program.place(file, f"__attribute__((constructor{priority})) static void tied_start(void) {{ {step} }}")
    program.observe("x += tied_trace;")


def inline(program: Program, dice: Dice) -> None:
    """Every file that uses one of these has a copy of it, in a comdat."""
    start, size, table = dice.number(), dice.choice([ARRAY_LENGTH, 64]), "inline_table()"
    stateful = [
        (f"inline {inlining(dice)} u32 count(u32 x) {{ static u32 n = {start}; return n += x; }}", "count(x)"),
        (f"inline u32 inline_variable = {start};", "(inline_variable += x)"),
        ("inline u32 first_seen(u32 x) { static u32 first = x; return first; }", "first_seen(x)"),
        (
            f"template <int N> {inlining(dice)} u32 tally(u32 x) {{ static u32 n = N; return n += x; }}",
            "tally<1>(x) * tally<2>(x >> 3)",
        ),
        (
            "template <int N> struct Box { static u32 held; };\ntemplate <int N> u32 Box<N>::held = N;",
            "(Box<7>::held += x)",
        ),
    ]
    for definition, use in dice.shuffled(stateful)[: dice.between(1, 3)]:
        program.declare(f'extern "C++" {{\n{definition}\n}}')
        program.observe(f"x ^= {use};", writes=True)
    program.declare(f"inline const u32 *{table} {{ static const u32 data[] = {dice.numbers(size)}; return data; }}")
    program.define(program.any_file(dice), inlining(dice), "const u32 *seen_table(void)", f" {{ return {table}; }}")
    program.observe(f"x += {table}[x % {size}] + (address({table}) == address(seen_table()));")


def archives(program: Program, dice: Dice) -> None:
    """The last files become members that `main` needs."""
    members = range(dice.between(1, len(program.files) - 1), len(program.files))
    for file in members:
        program.files[file].is_archived = True
        program.define_function(file, visibility(dice), f"member{file}_entry", f"x ^= {dice.number()};")
    observe_call(program, dice, "enter_members", *(f"x = member{file}_entry(x) * 3;" for file in members), file=0)


def unused_members(program: Program, dice: Dice) -> None:
    """A weak definition does not make the link take the member with the strong one."""
    program.define_function(0, "HIDDEN WEAK", "replaceable", f"x += {dice.number()};")
    program.unused_members[dice.choice(["idle", "spare"])] = UNUSED_MEMBER
    program.observe("x = replaceable(x);")


def tables(program: Program, dice: Dice) -> None:
    """Functions of several files behind one table. Parts are told the contents of a small one only."""
    names = [f"table{number}_entry" for number in range(dice.between(2, 4))]
    for name in names:
        state = [f"static u32 state = {dice.number()};", "x += state += x;"] * dice.percent(40)
        memory = ["put_in_team_memory(x);", "x += get_from_team_memory() >> 3;"] * dice.percent(30)
        lines = [*state, *memory, f"x = x * {dice.number()} + 1;"]
        program.define_function(program.any_file(dice), f"{visibility(dice)} {inlining(dice)}", name, *lines)
    entries = names + [dice.choice(names) for _ in range(dice.choice([0, 70]))]
    declarator = f"u32 (*{dice.choice(['', 'const '])}entry_table[{len(entries)}])(u32)"
    program.define(program.any_file(dice), "HIDDEN", declarator, f" = {{{', '.join(entries)}}};")
    entry = f"entry_table[(x >> 7) % {len(entries)}]"
    program.observe(f"x += {entry} == {dice.choice(names)}; x = {entry}(x); x = {names[0]}(x);", writes=True)
    observe_call(program, dice, "dispatch", f"x = {entry}(x) + 1;", file=program.any_file(dice), writes=True)


def vtables(program: Program, dice: Dice) -> None:
    """Kernels replace each other's object. A destructor that is not inline has an alias, except on NVIDIA."""
    program.define(program.any_file(dice), "HIDDEN", "u32 destroyed", ";")
    program.define(program.any_file(dice), "HIDDEN", "long object_place[2]", ";")
    storage = "static void *operator new(unsigned long) { return object_place; } static void operator delete(void *) {}"
    program.declare(f"struct Class0 {{ u32 field = 1; virtual ~Class0(); virtual u32 step(u32 x); {storage} }};")
    program.define(program.any_file(dice), "HIDDEN", "Class0 *object", ";")
    count = dice.between(2, 4)
    for number in range(count):
        name, file = f"Class{number}", program.any_file(dice)
        base = f"Class{dice.below(max(number, 1))}"
        last_words = f"{{ destroyed = destroyed * 31 + field + {dice.number()}; }}" if dice.percent(70) else "{}"
        step = f"{{ return field += {f'{base}::step(x)' if number else 'x'} * {dice.number()}; }}"
        is_inline = number > 0 and dice.percent(30)
        if number:
            ends = (last_words, step) if is_inline else (";", ";")
            program.declare(f"struct {name} : {base} {{ ~{name}() {ends[0]} u32 step(u32 x) {ends[1]} }};")
        if not is_inline:
            program.place(file, f"{inlining(dice)} {name}::~{name}() {last_words}")
            program.place(file, f"{inlining(dice)} u32 {name}::step(u32 x) {step}")
        program.observe(f"delete object; object = new {name}; x += destroyed;", writes=True)
    program.observe("if (object) x = object->step(x);", writes=True)
    program.observe(f"{{ Class{count - 1} local; x = local.step(x); }} x += destroyed;", writes=True)


def frames(program: Program, dice: Dice) -> None:
    """A chain of calls, each of which keeps an array on the stack."""
    call = "x"
    for number in range(dice.between(1, 3)):
        name, length = f"frame{number}_user", dice.choice([8, 30, 70])
        fill = f"for (u32 i = 0; i < {length}; i++) slots[i] = x * i + {dice.number()};"
        lines = f"volatile u32 slots[{length}];", fill, f"x = {call};", f"x += slots[x % {length}];"
        program.define_function(program.any_file(dice), "NOINLINE", name, *lines)
        call = f"{name}(x)"
    program.observe(f"x = {call};", writes=True)


@dataclass(frozen=True)
class Feature:
    add: Callable[[Program, Dice], None]
    percent: int
    """The share of programs that have it, on a target that can."""
    first_seed: int = 0
    """Tests rely on the programs of lower seeds."""


FEATURES = {
    "sections": Feature(sections, 25),
    "labels": Feature(labels, 25),
    "commons": Feature(commons, 35),
    "defined-commons": Feature(defined_commons, 15),
    "weak": Feature(weak, 30),
    "weak-references": Feature(weak_references, 20),
    "aliases": Feature(aliases, 20),
    "weak-aliases": Feature(weak_aliases, 15),
    "variable-aliases": Feature(variable_aliases, 15),
    "alignment": Feature(alignment, 25),
    "chains": Feature(chains, 20),
    "cycles": Feature(cycles, 20),
    "constructors": Feature(constructors, 25),
    "constructor-ties": Feature(constructor_ties, 15),
    "inline": Feature(inline, 25),
    "archives": Feature(archives, 25),
    "unused-members": Feature(unused_members, 15),
    "tables": Feature(tables, 20, first_seed=100),
    "vtables": Feature(vtables, 15, first_seed=100),
    "frames": Feature(frames, 25, first_seed=100),
    "teams": Feature(teams, 30, first_seed=100),
}
