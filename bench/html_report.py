"""The size of a large trace's HTML report, and the time that Chromium takes to draw each page."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Sequence

from harness import BenchError, Command, Stopwatch, Target, at_most


def measure(stopwatch: Stopwatch, waveprof: Path, trace: Path,
            needed_pages: Sequence[str] = ()) -> list[Target]:
    with tempfile.TemporaryDirectory() as directory:
        page = Path(directory) / "report.html"
        stopwatch.compare(Command("waveprof analyze", (waveprof, "analyze", trace)),
                          Command("waveprof report", (waveprof, "report", trace, "-o", page)))
        seconds = json.loads(subprocess.check_output(
            ["node", str(Path(__file__).with_name("draw_report.js")), str(page)]))
        for name in ("timeline", *needed_pages):
            if name not in seconds:
                raise BenchError(f"the report of {trace} has no page {name}")
        return [at_most("size of the report", page.stat().st_size / 1e6, 20, "MB"),
                *(at_most(f"opening it at #{name}", statistics.median(runs), 2, "s")
                  for name, runs in seconds.items())]
