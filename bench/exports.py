"""Times exports and a query of a large trace against reading it."""

from __future__ import annotations

import tempfile
from pathlib import Path

from harness import Command, Stopwatch, Target, at_most


def measure(stopwatch: Stopwatch, waveprof: Path, trace: Path) -> list[Target]:
    with tempfile.TemporaryDirectory(dir=trace.parent) as scratch:
        output = Path(scratch) / "export"
        kernels, perfetto, *_ = stopwatch.compare(
            Command("kernels", (waveprof, "kernels", trace)),
            *(Command(f"export --to {name}",
                      (waveprof, "export", trace, "--to", name, "-o", output))
              for name in ("perfetto", "hatchet")),
            Command("query of kernels", (waveprof, "query", trace, "SELECT count(*) FROM kernels")))
    return [at_most("perfetto over kernels", perfetto.seconds / kernels.seconds, 6, "x")]
