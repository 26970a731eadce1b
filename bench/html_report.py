"""The size of a large trace's HTML report, and the time that Chromium takes to draw it."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import Command, Stopwatch, Target, at_most


def measure(stopwatch: Stopwatch, waveprof: Path, trace: Path) -> list[Target]:
    with tempfile.TemporaryDirectory() as directory:
        page = Path(directory) / "report.html"
        stopwatch.compare(Command("waveprof analyze", (waveprof, "analyze", trace)),
                          Command("waveprof report", (waveprof, "report", trace, "-o", page)))
        seconds = json.loads(subprocess.check_output(
            ["node", str(Path(__file__).with_name("draw_report.js")), str(page)]))
        return [at_most("size of the report", page.stat().st_size / 1e6, 20, "MB"),
                *(at_most(f"opening it at its {name}", statistics.median(runs), 2, "s")
                  for name, runs in seconds.items())]
