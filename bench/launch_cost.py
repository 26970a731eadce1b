"""What a tracer adds to each launch of a program, by the threads that bear it."""

from __future__ import annotations

import statistics
import struct
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, Sequence

from harness import BenchError, Command, Target
from turns import ENDED, Estimate, Usage, estimate, play_round

CALL, KERNEL, LOSS, DISPATCH = 3, 4, 6, 11  # kinds of record; see docs/tracer-records.md
FEWEST_ROUNDS = 11
GOAL_US = 1
DIRECTORY = "WAVEPROF_TRACE_DIRECTORY"

Measure = Callable[[Usage], int]


def launching(usage: Usage) -> int:
    return usage.cpu_ns[""] + usage.cpu_ns["launcher"]


def tracers_own(usage: Usage) -> int:
    """No thread of a runtime ends during the turns, but the tracer's do."""
    return usage.cpu_ns["waveprof"] + usage.cpu_ns[ENDED]


def all_told(usage: Usage) -> int:
    """The threads of the null GPU do the work of a device, so they are left out."""
    return sum(ns for name, ns in usage.cpu_ns.items() if not name.startswith("null-gpu"))


def elapsed(usage: Usage) -> int:
    return usage.wall_ns


def in_calls(usage: Usage) -> int:
    """By the median turn, since a thread that loses its core is late by milliseconds."""
    return statistics.median_low(usage.in_calls_ns) * len(usage.in_calls_ns)


COLUMNS: dict[str, Measure] = {"launching threads": launching, "tracer's threads": tracers_own,
                               "all threads": all_told, "elapsed": elapsed}


def heading(columns: dict[str, Measure]) -> list[str]:
    return ["us added to a launch (95 % interval)", "bare, elapsed", *columns]


@dataclass(frozen=True)
class Comparison:
    label: str
    rounds: Sequence[tuple[Usage, Usage]]  # without the tracer, and with it

    def bare_us(self, measure: Measure) -> Estimate:
        return estimate([measure(bare) / bare.launches / 1e3 for bare, _ in self.rounds])

    def added_us(self, measure: Measure) -> Estimate:
        return estimate([(measure(traced) - measure(bare)) / bare.launches / 1e3
                         for bare, traced in self.rounds])

    def added_percent(self, measure: Measure) -> Estimate:
        return estimate([100 * (measure(traced) / measure(bare) - 1)
                         for bare, traced in self.rounds])

    def row(self, columns: dict[str, Measure]) -> list[str]:
        return [self.label, f"{self.bare_us(columns['elapsed']).median:.1f}",
                *(str(self.added_us(measure)) for measure in columns.values())]


def below(label: str, value: Estimate, limit: float, unit: str) -> Target:
    return Target(label, f"{value} {unit}", f"under {limit:g} {unit}", value.median < limit)


def count_records(directory: Path) -> Counter[int]:
    head, kinds = struct.Struct("<IH"), []
    for path in directory.glob("*.wpr"):
        data = path.read_bytes() + bytes(head.size)
        at = head.unpack_from(data, 20)[0]
        while (found := head.unpack_from(data, at))[0]:
            at += found[0]
            kinds.append(found[1])
    return Counter(kinds)


def check_records(directory: Path, label: str, kernels: int, fewest_calls: int) -> None:
    kinds = count_records(directory)
    recorded = kinds[KERNEL] + kinds[DISPATCH]
    if recorded != kernels or kinds[CALL] < fewest_calls or kinds[LOSS]:
        raise BenchError(f"{label}: {recorded} of {kernels} kernels were recorded, with "
                         f"{kinds[CALL]} calls and {kinds[LOSS]} losses")


@dataclass(frozen=True)
class Case:
    stages: Sequence[int]  # the turns of each
    kernels: int  # of the whole run, also outside the turns
    fewest_calls: int


def with_settings(command: Command, **settings: str) -> Command:
    return replace(command, environment={**command.environment, **settings})


def play_checked_round(case: Case, commands: Sequence[Command]) -> list[list[Usage]]:
    """A command whose DIRECTORY is empty gets one, and must record every launch there."""
    with ExitStack() as stack:
        commands = [with_settings(command, **{DIRECTORY: stack.enter_context(TemporaryDirectory())})
                    if DIRECTORY in command.environment else command for command in commands]
        stages = play_round(commands, case.stages)
        for command in commands:
            if directory := command.environment.get(DIRECTORY):
                check_records(Path(directory), command.label, case.kernels, case.fewest_calls)
    return stages


def compare(case: Case, commands: Sequence[Command], rounds: int) -> list[list[Comparison]]:
    """For each stage, compares each later command with the first."""
    results = [play_checked_round(case, commands) for _ in range(max(rounds, FEWEST_ROUNDS))]
    return [[Comparison(command.label, [(usages[0], usages[place]) for usages in stage])
             for place, command in enumerate(commands) if place > 0] for stage in zip(*results)]
