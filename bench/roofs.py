"""Holds the figures of `waveprof roofs` against clpeak's, on the first OpenCL device.

Each of clpeak's figures is the best of its vector widths. Ours may rightly be higher: clpeak's
multiply-adds wait for one another, which a CPU cannot hide behind other work-items. Ours must not
be much lower, or a real kernel could pass the roof.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import BenchError, Target, print_table

CLPEAK_TESTS = {
    "HBM": "--global-bandwidth",
    "FP32": "--compute-sp",
    "FP64": "--compute-dp",
    "I32": "--compute-integer",
}
LEAST_RATIO = 0.9


def clpeak(test: str) -> tuple[str, float] | None:
    """Its best vector type and that type's rate, or None where the device has no such type."""
    output = subprocess.check_output(
        ["clpeak", "--platform", "0", "--device", "0", "--use-event-timer", test], text=True)
    rates = re.findall(r"(?m)^ +((?:float|double|int)\d*) +: ([\d.]+)$", output)
    figures = [(str(name), float(rate)) for name, rate in rates]
    return max(figures, key=lambda figure: figure[1]) if figures else None


def against_clpeak(waveprof: Path, cache: Path) -> list[Target]:
    if not shutil.which("clpeak"):
        raise BenchError("clpeak is not installed")
    shown = json.loads(subprocess.check_output(
        [str(waveprof), "roofs", "--device", "0", "-o", os.devnull, "--format", "json"],
        env={**os.environ, "XDG_CACHE_HOME": str(cache.resolve())}))
    ours = {roof["name"]: roof for roof in shown["roofs"]}
    rows = [[shown["summary"]["name"], "waveprof", "low", "high", "clpeak", "with", "ratio"]]
    targets = []
    for name, test in CLPEAK_TESTS.items():
        roof, theirs = ours[name], clpeak(test)
        if roof["value"] is None and theirs is None:
            continue
        if roof["value"] is None or theirs is None:
            raise BenchError(f"only one of the two measured {name}: {roof['note'] or 'waveprof'}")
        ratio = roof["value"] / theirs[1]
        rows.append([f"{name}, {roof['unit']}",
                     *(f"{roof[key]:,.1f}" for key in ("value", "low", "high")),
                     f"{theirs[1]:,.1f}", theirs[0], f"{ratio:.2f}"])
        targets.append(Target(f"{name} over clpeak's", f"{ratio:.2f} x",
                              f"at least {LEAST_RATIO:g} x", ratio >= LEAST_RATIO))
    print_table(rows)
    return targets
