"""Times commands side by side, and prints their figures and whether targets are met."""

from __future__ import annotations

import hashlib
import os
import shlex
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Sequence

MIN_SECONDS = 1.0  # quick commands are repeated for at least this long, to steady the median
MAX_ROUNDS = 100


class BenchError(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Command:
    label: str
    words: Sequence[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    # It prints the seconds that its work took, so that an interpreter's start is not counted.
    times_itself: bool = False


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    digest: str


@dataclass(frozen=True)
class Timing:
    label: str
    runs: Sequence[Run]

    @property
    def seconds(self) -> float:
        return statistics.median(run.seconds for run in self.runs)

    @property
    def peak_mb(self) -> float:
        return max(run.peak_mb for run in self.runs)


@dataclass(frozen=True)
class Target:
    label: str
    figure: str
    goal: str
    met: bool


def at_most(label: str, value: float, limit: float, unit: str) -> Target:
    return Target(label, f"{value:.{2 if value < 2 else 1}f} {unit}",
                  f"at most {limit:g} {unit}", value <= limit)


def at_least(label: str, value: float, limit: float, unit: str) -> Target:
    return Target(label, f"{value:.1f} {unit}", f"at least {limit:g} {unit}", value >= limit)


@dataclass(frozen=True)
class Stopwatch:
    launcher: Path  # built from measure.c
    rounds: int

    def run(self, command: Command) -> Run:
        words = [str(word) for word in command.words]
        with tempfile.NamedTemporaryFile() as file:
            done = subprocess.run([str(self.launcher), file.name, *words], capture_output=True,
                                  stdin=subprocess.DEVNULL, text=True, errors="replace",
                                  env={**os.environ, **command.environment})
            output = file.read()
        if done.returncode != 0:
            raise BenchError(f"{shlex.join(words)} exited with {done.returncode}:\n{done.stderr}")
        wall_ns, peak_kib = map(int, done.stdout.split())
        return Run(float(output) if command.times_itself else wall_ns / 1e9,
                   peak_kib * 1024 / 1e6, hashlib.sha256(output).hexdigest())

    def run_warm(self, command: Command) -> Run:
        self.run(command)
        return self.run(command)

    def compare(self, *commands: Command) -> list[Timing]:
        """Prints each command's figures, its time also as a multiple of the first one's.

        The commands take turns, so that a change in the machine's load affects them alike. Each
        timed run follows an untimed one of the same command: after a pause, a virtual machine's
        memory has gone back to its host, and the first program to touch it pays for that.
        """
        warm_up_seconds = sum(self.run(command).seconds for command in commands)
        count = max(self.rounds, min(MAX_ROUNDS, int(MIN_SECONDS / warm_up_seconds)))
        rounds = [[self.run_warm(command) for command in commands] for _ in range(count)]
        timings = [Timing(command.label, runs) for command, runs in zip(commands, zip(*rounds))]
        print_table([(f"{count} warm runs", "median ms", "min ms", "max ms", "ratio", "peak MB")]
                    + [timing_row(timing, timings[0]) for timing in timings])
        return timings


def compile_c(source: Path, output: Path, *options: str) -> Path:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    subprocess.run([*compiler, "-O2", "-D_GNU_SOURCE", "-o", output, source, *options], check=True)
    return output


def timing_row(timing: Timing, first: Timing) -> list[str]:
    seconds = [run.seconds for run in timing.runs]
    return [timing.label,
            *(f"{1000 * value:,.1f}" for value in (timing.seconds, min(seconds), max(seconds))),
            f"{timing.seconds / first.seconds:.2f}", f"{timing.peak_mb:,.1f}"]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for label, *figures in rows:
        cells = (figure.rjust(width) for figure, width in zip(figures, widths[1:]))
        print("", label.ljust(widths[0]), *cells, sep="  ", flush=True)


def print_targets(targets: Sequence[Target]) -> None:
    print_table([(t.label, t.figure, t.goal, "met" if t.met else "MISSED") for t in targets])


def describe_machine() -> str:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    info = {key.strip(): value.strip() for key, _, value in lines}
    # Without these, WAVEPROF_SIMD falls back, and two rows of a table time the same code.
    vectors = [name for name in ("avx2", "avx512bw") if name in info.get("flags", "").split()]
    return ", ".join([info.get("model name", os.uname().machine),
                      f"{len(os.sched_getaffinity(0))} cores", *vectors])
