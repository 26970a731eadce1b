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


def measure_query(stopwatch: Stopwatch, waveprof: Path, trace: Path) -> list[Target]:
    """All rows of a table, which must not be held in memory."""
    forms = "csv", "json"
    _, *queries = stopwatch.compare(
        Command("export --to csv", (waveprof, "export", trace, "--to", "csv")),
        *(Command(f"query --format {form}",
                  (waveprof, "query", trace, "select * from dispatches", "--format", form))
          for form in forms))
    return [at_most(f"peak RSS as {form}", query.peak_mb, 60, "MB")
            for form, query in zip(forms, queries)]
