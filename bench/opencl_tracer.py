"""What the OpenCL tracer adds to each launch."""

from __future__ import annotations

from pathlib import Path

from harness import Command, Stopwatch, Target, compile_c, print_table
from launch_cost import (COLUMNS, GOAL_US, Case, Comparison, all_told, below, compare, elapsed,
                         heading, with_settings)

SOURCES = Path(__file__).resolve().parent / "tracers"
CLPEAK_LAUNCHES = 20_000
KERNEL_SECONDS = 100e-6


def spin(program: Path, label: str, steps: int, count: int, batch: int) -> Command:
    return Command(label, (program, str(steps), str(count), str(batch)), times_itself=True)


def steps_for_a_kernel(stopwatch: Stopwatch, program: Path) -> int:
    """Measured on kernels so long that launching them does not count."""
    steps, count = 5_000_000, 5
    seconds = min(stopwatch.run(spin(program, "", steps, count, count)).seconds for _ in range(5))
    return round(KERNEL_SECONDS * steps * count / seconds)


def measure(stopwatch: Stopwatch, library: Path, cache: Path) -> list[Target]:
    program = compile_c(SOURCES / "opencl_launches.c", cache / "opencl-launches", "-lOpenCL")
    turns = compile_c(SOURCES / "opencl_turns.c", cache / "opencl-turns.so", "-shared", "-fPIC")

    def run(command: Command, count: int, in_a_turn: int) -> Comparison:
        """The tracer is set up as the collector does it. Each program launches two kernels more."""
        bare = with_settings(command, LD_PRELOAD=str(turns), TURN_LAUNCHES=str(in_a_turn))
        traced = with_settings(bare, LD_PRELOAD=f"{turns}:{library}", OPENCL_LAYERS=str(library),
                               WAVEPROF_TRACE_DIRECTORY="")
        case = Case([count // in_a_turn], count + 2, count)
        return compare(case, [bare, traced], stopwatch.rounds)[0][0]

    # PoCL's basic device runs a kernel in the calling thread, so no thread has to be woken.
    alone = spin(program, "empty kernels in one thread", 0, 100_000, 1)
    short = [run(Command("clpeak", ("clpeak", "--kernel-latency")), CLPEAK_LAUNCHES, 100),
             run(with_settings(alone, POCL_DEVICES="basic"), 100_000, 2000),
             run(spin(program, "empty kernels, queued up", 0, 50_000, 1000), 50_000, 1000)]
    steps, count = steps_for_a_kernel(stopwatch, program), 2000
    long = [run(spin(program, f"kernels of 100 us, {manner}", steps, count, batch), count, 100)
            for manner, batch in (("each awaited", 1), ("queued up", 100))]

    print_table([heading(COLUMNS), *(result.row(COLUMNS) for result in short + long)])
    return ([below(f"added to a launch of {result.label}", result.added_us(all_told), GOAL_US, "us")
             for result in short]
            + [below(f"added to {result.label}", result.added_percent(elapsed), 2, "%")
               for result in long])
