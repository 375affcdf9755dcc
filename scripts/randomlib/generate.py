"""From a seed to a program."""

from collections.abc import Collection
from pathlib import Path

from .dice import Dice
from .features import FEATURES
from .program import Probe, Program

KERNELS = 6
CONFLICT = "commons need C, and inline and vtables need C++: choose one"


def choose_features(seed: int, unsupported: Collection[str]) -> list[str]:
    chosen = [
        name for name, it in FEATURES.items() if seed >= it.first_seed and Dice(seed, f"has {name}").percent(it.percent)
    ]
    return [name for name in chosen if name not in unsupported and name not in in_conflict(chosen)]


def in_conflict(features: Collection[str]) -> list[str]:
    """The features that need C, if others need C++, which has no common symbols."""
    return [name for name in features if name.endswith("commons") and needs_cxx(features)]


def needs_cxx(features: Collection[str]) -> bool:
    return "inline" in features or "vtables" in features


def generate(
    seed: int, features: Collection[str], parallel_percent: int, files: int | None = None, kernels: int = KERNELS
) -> Program:
    # Starting the compiler for each file is most of a check's time.
    files = files or Dice(seed, "files").choice([2, 2, 3])
    program = Program(seed, files, is_cxx=needs_cxx(features))
    for name, feature in FEATURES.items():
        if name in features:
            feature.add(program, Dice(seed, name))
    for number in range(2 * kernels):
        program.add_array(number, constant=number % 3 == 2)
    # Calls through pointers pull kernels into one part, so half of the programs have none.
    for number in range(2 if seed % 2 else 3):
        program.add_pointer(number, to_function=number == 2)
    for number in range(2 * kernels):
        program.add_function(number)
        if number == kernels // 2:
            program.callbacks = list(program.functions)
    for number, probes in enumerate(deal(program.probes, kernels, Dice(seed, "probes"))):
        program.add_kernel(f"kernel{number}", probes, may_be_parallel=program.dice.percent(parallel_percent))
    for number in range(2 if program.exported else 0):
        program.add_update(number)
    return program


def deal(probes: list[Probe], kernels: int, dice: Dice) -> list[list[Probe]]:
    """Each probe goes to two or three kernels: enough to reach several parts, and too few to tie them all."""
    hands: list[list[Probe]] = [[] for _ in range(kernels)]
    for probe in probes:
        for hand in dice.shuffled(hands)[: dice.between(2, 3)]:
            hand.append(probe)
    return hands


def write(program: Program, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in program.sources().items():
        (folder / name).write_text(text)
