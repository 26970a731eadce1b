"""What the OpenCL tracer adds to a program's time.

The difference is smaller than the noise of one run, so it is the median over many adjacent pairs.
"""

from __future__ import annotations

import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from harness import BenchError, Command, Stopwatch, Target, at_most

CLPEAK_LAUNCHES = 20_002
KERNEL_SECONDS = 100e-6
FEWEST_PAIRS = 21


def paired_seconds(stopwatch: Stopwatch, library: Path, bare: Command,
                   launches: int) -> list[tuple[float, float]]:
    """Each pair is the time without the tracer, then with it, set up as the collector does."""
    with tempfile.TemporaryDirectory() as directory:
        traced = replace(bare, label=f"{bare.label}, traced", environment={
            **bare.environment, "WAVEPROF_TRACE_DIRECTORY": directory,
            "OPENCL_LAYERS": str(library), "LD_PRELOAD": str(library)})
        patient = replace(stopwatch, rounds=max(stopwatch.rounds, FEWEST_PAIRS))
        without, with_tracer = patient.compare(bare, traced)
        sizes = [path.stat().st_size for path in Path(directory).glob("*.wpr")]
    call_and_kernel_bytes = 56 + 112
    if min(sizes, default=0) < launches * call_and_kernel_bytes:
        raise BenchError(f"{library} did not record every launch of {bare.label}")
    return [(a.seconds, b.seconds) for a, b in zip(without.runs, with_tracer.runs)]


def spin(program: Path, label: str, steps: int, count: int, batch: int) -> Command:
    return Command(label, (program, str(steps), str(count), str(batch)), times_itself=True)


def steps_for_a_kernel(stopwatch: Stopwatch, program: Path) -> int:
    """Measured on kernels so long that launching them does not count."""
    steps, count = 5_000_000, 5
    seconds = min(stopwatch.run(spin(program, "", steps, count, count)).seconds for _ in range(5))
    return round(KERNEL_SECONDS * steps * count / seconds)


def measure(stopwatch: Stopwatch, library: Path, cache: Path) -> list[Target]:
    program, count = cache / "launches", 2000
    # PoCL's basic device runs a kernel in the calling thread. Waking another thread takes several
    # times as long as the tracer does, and varies by more.
    alone = replace(spin(program, "empty kernels in one thread", 0, CLPEAK_LAUNCHES, 1),
                    environment={"POCL_DEVICES": "basic"})
    targets = []
    for command in Command("clpeak", ("clpeak", "--kernel-latency")), alone:
        pairs = paired_seconds(stopwatch, library, command, CLPEAK_LAUNCHES)
        added = statistics.median(traced - bare for bare, traced in pairs) / CLPEAK_LAUNCHES
        targets.append(at_most(f"added to a launch of {command.label}", 1e6 * added, 2, "us"))

    steps = steps_for_a_kernel(stopwatch, program)
    for manner, batch in (("each awaited", 1), ("queued up", count)):
        label = f"kernels of 100 us, {manner}"
        pairs = paired_seconds(stopwatch, library, spin(program, label, steps, count, batch), count)
        ratio = statistics.median(traced / bare for bare, traced in pairs)
        targets.append(at_most(f"added to {label}", 100 * (ratio - 1), 2, "%"))
    return targets
