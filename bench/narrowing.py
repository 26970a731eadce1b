"""One rank of a large job, and a short time of a long trace."""

from __future__ import annotations

import gzip
import json
from pathlib import Path
from typing import Mapping

from harness import Command, Stopwatch, Target, at_most

AVX2 = {"WAVEPROF_SIMD": "avx2"}
WHOLE = {**AVX2, "WAVEPROF_SIFT_FROM": str(1 << 62)}


def pytorch_ranks(count: int, kernels: int, path: Path) -> None:
    """Gzipped traces, named as PyTorch's TensorBoard handler does. Only their text has the rank."""
    events: list[dict[str, object]] = []
    for i in range(kernels):
        now = 10**9 + 60 * i
        host = dict(ph="X", pid=1, tid=1)
        events += [dict(host, cat="cpu_op", name="aten::mm", ts=now, dur=20),
                   dict(host, cat="cuda_runtime", name="hipLaunchKernel", ts=now + 5, dur=9,
                        args=dict(correlation=i + 1)),
                   dict(ph="X", cat="kernel", name=f"gemm<{i % 10}>(float*)", pid=2, tid=0,
                        ts=now + 30, dur=50, args=dict(device=0, stream=0, correlation=i + 1))]
    body = json.dumps(events, indent=1)
    path.mkdir()
    for rank in range(count):
        about = json.dumps(dict(backend="nccl", rank=rank, world_size=count))
        text = f'{{"schemaVersion": 1, "distributedInfo": {about}, "traceEvents": {body}}}'
        (path / pytorch_name(rank)).write_bytes(gzip.compress(text.encode(), 1))


def pytorch_name(rank: int) -> str:
    return f"node{rank // 8:03}_{4000 + rank % 8}.1700000000.pt.trace.json.gz"


def one_rank(stopwatch: Stopwatch, waveprof: Path, label: str, job: Path, file: str) -> Target:
    alone, chosen, _ = stopwatch.compare(
        Command(f"{label}, the file of rank 3", (waveprof, job / file), AVX2),
        *(Command(f"{label}, --rank {rank}", (waveprof, job, "--rank", str(rank)), AVX2)
          for rank in (3, 1023)))
    return at_most(f"--rank 3 against its file, {label}", chosen.seconds / alone.seconds, 3, "x")


def short_times(stopwatch: Stopwatch, waveprof: Path, traces: Mapping[str, Path]) -> list[Target]:
    targets = []
    for label, path in traces.items():
        words = (waveprof, path, "--time", "100-110ms", "--threads", "2")
        whole, sifted = stopwatch.compare(Command(f"{label}, read whole", words, WHOLE),
                                          Command(f"{label}, sifted", words, AVX2))
        is_same = whole.runs[0].digest == sifted.runs[0].digest
        targets += [at_most(f"memory for 10 ms, {label}", sifted.peak_mb, 50, "MB"),
                    Target(f"output, {label}", "same" if is_same else "other", "same", is_same)]
    return targets
