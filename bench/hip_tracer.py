"""What the HIP tracer adds to each launch, on AMD's runtimes and the null GPU."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from harness import BenchError, Command, Target, at_most, compile_c, print_table
from launch_cost import (COLUMNS, GOAL_US, Case, Measure, all_told, below, compare, heading,
                         in_calls, play_checked_round)

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "bench" / "tracers"
sys.path.append(str(ROOT / "tests" / "cli" / "helpers"))
null_gpu: Any = __import__("null_gpu")

# Each has its name in hip_launches.hip, the launches of a turn there, and its turns.
MANNERS = {"queued up": ("queued", 1000, 60), "in graphs of 100": ("replayed", 1000, 40),
           "from 8 threads": ("threaded", 4000, 10), "each awaited": ("awaited", 100, 20),
           "kernels of 5 us, 200 at a time": ("backlogged", 1000, 7)}
# A thread that waits spins, so its CPU time says nothing of the tracer.
SPINNING = ("awaited", "backlogged")
HIP_COLUMNS: dict[str, Measure] = {**COLUMNS, "elapsed": in_calls}


def launches(runtime: Any, *manners: str) -> Command:
    program = null_gpu.program(SOURCES / "hip_launches.hip", runtime, options=("-O2",))
    return Command("bare", null_gpu.command_line(program, *manners, runtime=runtime,
                                                 times={"slow": "5us"}, options=["--fast"]))


def traced(bare: Command, library: Path) -> Command:
    """It is set up as the collector does it."""
    return Command("waveprof", bare.words,
                   {"HSA_TOOLS_LIB": str(library), "LD_PRELOAD": str(library)})


def costs(runtime: Any, library: Path, floor: Path, rounds: int) -> list[Target]:
    bare = launches(runtime, *(f"{name}:{turns}" for name, _, turns in MANNERS.values()))
    floors = {"AMD's intercept queue alone": "queue"}
    if runtime.version >= (5, 3):
        floors["AMD's activity callback alone"] = "activity"
    commands = [bare, *(Command(label, bare.words, {"HSA_TOOLS_LIB": str(floor), "FLOOR": name})
                        for label, name in floors.items()), traced(bare, library)]
    kernels = {name: count * (turns + 1) for name, count, turns in MANNERS.values()}
    case = Case([turns for _, _, turns in MANNERS.values()], sum(kernels.values()),
                sum(kernels.values()) - kernels["replayed"])

    rows, targets = [heading(HIP_COLUMNS)], []
    for manner, results in zip(MANNERS, compare(case, commands, rounds)):
        rows += [[f"{manner}: {label}", *figures]
                 for label, *figures in (result.row(HIP_COLUMNS) for result in results)]
        what, measure = (("latency", in_calls) if MANNERS[manner][0] in SPINNING
                         else ("CPU time", all_told))
        targets.append(below(f"{what} added to a launch, {manner}", results[-1].added_us(measure),
                             GOAL_US, "us"))
    print_table(rows)
    return targets


def memory(runtime: Any, library: Path) -> Target:
    first, later = 100, 1900  # turns of 1,000 launches
    bare = launches(runtime, f"queued:{first}", f"queued:{later}")
    count = 1000 * (first + later + 2)
    early, late = play_checked_round(Case([first, later], count, count),
                                     [bare, traced(bare, library)])
    added = [with_tracer.peak_mb - without.peak_mb for without, with_tracer in (early, late)]
    print(f"  peak memory added: {added[0]:.1f} MB after 100,000 launches, "
          f"{added[1]:.1f} MB after 2,000,000")
    return at_most("memory that 1,900,000 more launches add", added[1] - added[0], 2, "MB")


def measure(rounds: int, library: Path, cache: Path) -> list[Target]:
    floor = compile_c(SOURCES / "hip_floor.c", cache / "hip-floor.so", "-shared", "-fPIC",
                      f"-I{ROOT}/src", f"{ROOT}/src/tracer/hip/runtime/hsa.c")
    targets = []
    for runtime in null_gpu.RUNTIMES:
        if not runtime.library():
            raise BenchError(f"HIP '{runtime.name}' is missing; scripts/test installs it")
        name = "HIP {}.{}".format(*runtime.version)
        print(f"  {name}", flush=True)
        targets += [Target(f"{name}, {target.label}", target.figure, target.goal, target.met)
                    for target in (*costs(runtime, library, floor, rounds),
                                   memory(runtime, library))]
    return targets
