"""Usage: job_client.py whole|threads|cluster DIRECTORY

Gives the findings of a job in one of three ways, and prints what that took as JSON. It runs in a
Python that has Dask.
"""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

waveprof: Any = importlib.import_module("waveprof")


def peak_mb(process: int) -> float:
    (kib,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(kib) * 1024 / 1e6


def diagnose(opener: Any, path: str, **options: object) -> dict[str, Any]:
    idle_mb, cpu_start, start = peak_mb(os.getpid()), time.process_time(), time.perf_counter()
    profile = opener(path, **options)
    read = time.perf_counter()
    findings = profile.findings()
    end = time.perf_counter()
    return dict(seconds=end - start, judging_seconds=end - read, idle_mb=idle_mb,
                cpu_seconds=time.process_time() - cpu_start,
                peak_mb=peak_mb(os.getpid()), rules=[finding.rule for finding in findings],
                findings=hashlib.sha256(repr(findings).encode()).hexdigest())


def on_a_cluster(path: str) -> dict[str, Any]:
    """There is a worker for each core. The scheduler runs in the client's process."""
    sizes: list[int] = []
    keep = waveprof._job._Tasks.done

    def measure_and_keep(tasks: object, task: int, digest: bytes) -> None:
        sizes.append(len(digest))
        keep(tasks, task, digest)

    waveprof._job._Tasks.done = measure_and_keep
    with importlib.import_module("distributed").Client(
            n_workers=len(os.sched_getaffinity(0)), threads_per_worker=1, host="127.0.0.1",
            dashboard_address="127.0.0.1:0") as client:
        workers = client.run(os.getpid).values()
        idle_mb = max(map(peak_mb, workers))
        return dict(diagnose(waveprof.open_job, path, client=client), digest_sizes=sizes,
                    idle_worker_mb=idle_mb, worker_mb=max(map(peak_mb, workers)))


if __name__ == "__main__":
    way, directory = sys.argv[1:]
    print(json.dumps(on_a_cluster(directory) if way == "cluster" else
                     diagnose(waveprof.open if way == "whole" else waveprof.open_job, directory)))
