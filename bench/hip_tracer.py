"""What the HIP tracer adds to each launch, on AMD's runtimes and the null GPU."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Sequence

from harness import BenchError, Command, Target, at_most, compile_c, print_table
from launch_cost import (COLUMNS, DIRECTORY, GOAL_US, Case, Comparison, Measure, all_told, below,
                         compare, heading, in_calls, play_checked_round)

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


def traced(library: Path) -> dict[str, str]:
    """It is set up as the collector does it."""
    return {"HSA_TOOLS_LIB": str(library), "LD_PRELOAD": str(library), DIRECTORY: ""}


def compare_manners(runtime: Any, manners: Sequence[str], variants: dict[str, dict[str, str]],
                    rounds: int) -> dict[str, list[Comparison]]:
    chosen = [MANNERS[manner] for manner in manners]
    bare = launches(runtime, *(f"{name}:{turns}" for name, _, turns in chosen))
    kernels = {name: count * (turns + 1) for name, count, turns in chosen}
    case = Case([turns for _, _, turns in chosen], sum(kernels.values()),
                sum(kernels.values()) - kernels.get("replayed", 0))
    commands = [Command(label, bare.words, settings) for label, settings in variants.items()]
    results = dict(zip(manners, compare(case, [bare, *commands], rounds)))
    print_table([heading(HIP_COLUMNS),
                 *(replace(result, label=f"{manner}: {result.label}").row(HIP_COLUMNS)
                   for manner in manners for result in results[manner])])
    return results


def costs(runtime: Any, library: Path, floor: Path, rounds: int) -> list[Target]:
    results = compare_manners(runtime, list(MANNERS), {
        "waveprof": traced(library),
        "AMD's intercept queue alone": {"HSA_TOOLS_LIB": str(floor), "FLOOR": "queue"}}, rounds)
    if runtime.version >= (6, 2):
        # No graphs here: with any callback set, 6.3.3 can corrupt its heap as it replays them.
        compare_manners(runtime, ["queued up"], {
            "waveprof, by the callback": {**traced(library), "WAVEPROF_HIP_METHOD": "callback"},
            "AMD's callback alone": {"HSA_TOOLS_LIB": str(floor), "FLOOR": "activity"}}, rounds)
    return [below(f"latency added to a launch, {manner}", ours.added_us(in_calls), GOAL_US, "us")
            if MANNERS[manner][0] in SPINNING else
            below(f"CPU time added to a launch, {manner}", ours.added_us(all_told), GOAL_US, "us")
            for manner, (ours, _) in results.items()]


def memory(runtime: Any, library: Path) -> Target:
    first, later = 100, 1900  # turns of 1,000 launches
    bare = launches(runtime, f"queued:{first}", f"queued:{later}")
    count = 1000 * (first + later + 2)
    early, late = play_checked_round(Case([first, later], count, count),
                                     [bare, Command("waveprof", bare.words, traced(library))])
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
        targets += [replace(target, label=f"{name}, {target.label}")
                    for target in (*costs(runtime, library, floor, rounds),
                                   memory(runtime, library))]
    return targets
