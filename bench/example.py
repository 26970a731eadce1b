"""Holds what the findings predict for the example program against what mending it gains."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import BenchError, Target, at_least, at_most

FAULTS = {"time.launch-bound", "time.sync-stall", "time.alloc-in-loop"}


def output_of(*words: str | Path, statuses: tuple[int, ...] = (0,)) -> tuple[int, str]:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode not in statuses:
        raise BenchError(f"{words[0]} exited with {done.returncode}:\n{done.stderr}")
    return done.returncode, done.stdout


def record(waveprof: Path, place: Path, *arguments: str) -> str:
    return output_of(waveprof, "profile", "-p", place, "--overwrite", "--collector", "opencl",
                     "--no-roof", "--format", "json", "--", waveprof.with_name("swarm"),
                     *arguments)[1]


def bare_ms(waveprof: Path, mode: str) -> float:
    found = re.search(r"in (\d+) ms", output_of(waveprof.with_name("swarm"), mode)[1])
    if not found:
        raise BenchError("the example did not tell its time")
    return float(found[1])


def prediction(waveprof: Path, rounds: int) -> list[Target]:
    """The gain is that of the program with no profiler."""
    rows: list[tuple[float, ...]] = []
    with tempfile.TemporaryDirectory() as directory:
        for _ in range(rounds):
            slow, mended = (json.loads(record(waveprof, Path(directory, mode), mode))["findings"]
                            for mode in ("slow", "mended"))
            rows.append((bare_ms(waveprof, "slow"), bare_ms(waveprof, "mended"),
                         sum(f["bound_ns"] for f in slow if f["rule"] in FAULTS) / 1e6,
                         sum(f["rule"] in FAULTS for f in slow),
                         sum(f["rule"] in FAULTS for f in mended)))
    slow_ms, mended_ms, bound_ms, named, left = (float(statistics.median(each))
                                                 for each in zip(*rows))
    print(f"  medians of {rounds}: slow {slow_ms:.0f} ms, mended {mended_ms:.0f} ms, "
          f"predicted gain at most {bound_ms:.0f} ms")
    return [at_least("slow over mended", slow_ms / mended_ms, 1.5, "x"),
            at_most("gain over its bound", (slow_ms - mended_ms) / bound_ms, 1, "x"),
            at_least("faults named", named, len(FAULTS), ""),
            at_most("faults left after mending", left, 0, "")]


def gate_rates(waveprof: Path, trials: int) -> list[Target]:
    """Each trial is three fresh runs: a base, the same again, and one with a fifth more steps."""
    failures = {"same": 0, "slower": 0}
    drifts: list[float] = []
    with tempfile.TemporaryDirectory() as directory:
        for _ in range(trials):
            for name, steps in ("base", "30"), ("same", "30"), ("slower", "36"):
                record(waveprof, Path(directory, name), "mended", "1000", steps)
            for name in failures:
                status, text = output_of(waveprof, "diff", Path(directory, "base"),
                                         Path(directory, name), "--fail-over", "10",
                                         "--format", "json", statuses=(0, 3))
                failures[name] += status == 3
                if name == "same":
                    drifts.append(json.loads(text)["summary"]["change_percent"])
    print(f"  of {trials} trials at --fail-over 10: {failures['same']} failed on no change, "
          f"{failures['slower']} on 20 % more work")
    usual = statistics.median([abs(drift) for drift in drifts])
    print(f"  two runs of the same program differ by {usual:.1f} % "
          f"in the median; {sum(drift > 10 for drift in drifts)} were over 10 % slower")
    return [at_most("false alarms", 100 * failures["same"] / trials, 5, "%"),
            at_least("regressions caught", 100 * failures["slower"] / trials, 90, "%")]
