"""A training job with a gzipped PyTorch trace for each rank, read whole and in digests."""

from __future__ import annotations

import gzip
import json
import os
import random
import statistics
import subprocess
from pathlib import Path
from typing import Any, Iterator

from harness import BenchError, Target, at_most, print_table

STEPS, LAYERS = 5, 8
LATE_RANK, LATE_FACTOR = 77, 1.3
# A layer's operators: the name, the sizes of its inputs, its kernel, and microseconds.
LAYER = [(name, dims.replace("N", str(1024 * width)), f"{kernel}_{width}", us * width)
         for width in range(1, 8) for name, dims, kernel, us in (
    ("aten::mm", "[4096, 4096], [4096, N]", "Cijk_Alik_Bljk_BBS_BH_MT256x256x64", 60),
    ("aten::mm", "[4096, N], [N, 4096]", "Cijk_Ailk_Bljk_BBS_BH_MT256x224x64", 62),
    ("aten::add", "[4096, N], [4096, N]", "at::native::vectorized_elementwise_kernel_add", 7),
    ("aten::mul", "[4096, N], [4096, N]", "at::native::vectorized_elementwise_kernel_mul", 7),
    ("aten::silu", "[4096, N]", "at::native::vectorized_elementwise_kernel_silu", 5),
    ("aten::sum", "[4096, N]", "at::native::reduce_kernel_sum", 4),
    ("aten::copy_", "[4096, N], [4096, N]", "at::native::elementwise_kernel_copy", 5))]
LAYER_US = 1.1 * LATE_FACTOR * sum(us for *_, us in LAYER) + 600
FILE = "rank{}.pt.trace.json.gz"
WAYS = {"whole": "whole, in one process", "threads": "digests, on threads",
        "cluster": "digests, on Dask"}


def launch(link: int, at: float, operator: str, shapes: str, kernel: str, start: float, us: float,
           more: str = "") -> str:
    host = f'"pid": 7, "tid": 7, "args": {{"External id": {link}'
    return (f'{{"ph": "X", "cat": "cpu_op", "name": "{operator}", "ts": {at:.3f}, "dur": 9, '
            f'{host}{shapes}}}}},\n'
            f'{{"ph": "X", "cat": "cuda_runtime", "name": "hipLaunchKernel", "ts": {at + 2:.3f}, '
            f'"dur": 5, {host}, "correlation": {link}}}}},\n'
            f'{{"ph": "X", "cat": "kernel", "name": "{kernel}", "pid": 0, "tid": 0, '
            f'"ts": {start:.3f}, "dur": {us:.3f}, "args": {{"External id": {link}, "device": 0, '
            f'"stream": 0, "correlation": {link}, "grid": [1216, 1, 1], "block": [256, 1, 1]'
            f'{more}}}}}')


def events(rank: int, size: int) -> Iterator[str]:
    """Each layer ends in an all-reduce, which all ranks leave together. One rank is slower."""
    dice = random.Random(rank)
    slowness = LATE_FACTOR if rank == LATE_RANK else 1
    link = 0
    for step in range(STEPS):
        host = 1e9 + step * (LAYERS * LAYER_US + 40)
        first = gpu = host + 20
        yield (f'{{"ph": "X", "cat": "user_annotation", "name": "ProfilerStep#{step}", "pid": 7, '
               f'"tid": 7, "ts": {host:.3f}, "dur": {LAYERS * LAYER_US + 30:.3f}, "args": {{}}}}')
        for layer in range(LAYERS):
            for name, dims, kernel, usual_us in LAYER:
                us = usual_us * slowness * dice.uniform(0.98, 1.02)
                types = ", ".join(['"c10::BFloat16"'] * dims.count("["))
                link += 1
                yield launch(link, host + 1, name, f', "Input Dims": [{dims}], "Input type": '
                             f"[{types}]", kernel, gpu, us)
                host, gpu = host + 10, gpu + us + 2
            link += 1
            end = first + (layer + 1) * LAYER_US
            yield launch(link, host + 1, "record_param_comms", "", "ncclDevKernel_Generic", gpu,
                         end - 2 - gpu,
                         ', "Collective name": "allreduce", "In msg nelems": 16777216, '
                         f'"Out msg nelems": 16777216, "dtype": "BFloat16", "Group size": {size}, '
                         '"Process Group Name": "0"')
            host, gpu = host + 10, end


def head(rank: int, size: int) -> str:
    facts = json.dumps(dict(
        schemaVersion=1, host_name=f"node{rank // 8:04}",
        distributedInfo=dict(backend="nccl", rank=rank, world_size=size),
        deviceProperties=[dict(id=0, name="AMD Instinct MI300X", computeMajor=9, computeMinor=4,
                               numSms=304)]))
    return f'{facts[:-1]}, "traceEvents": [\n'


def body(rank: int, size: int) -> str:
    return ",\n".join(events(rank, size)) + "]}"


def packed(text: str) -> bytes:
    return gzip.compress(text.encode(), 6, mtime=0)


def write(size: int, path: Path) -> None:
    """Each rank has 2,000 kernels, each with its call and its operator. The times are made up."""
    path.mkdir()
    for rank in range(size):
        (path / FILE.format(rank)).write_bytes(packed(head(rank, size) + body(rank, size)))


def write_repeating(size: int, path: Path) -> None:
    """The same in seconds, since the ranks share a few sets of times. Gzip files can be joined."""
    path.mkdir()
    bodies = {rank: packed(body(rank, size)) for rank in (*range(16), LATE_RANK)}
    for rank in range(size):
        (path / FILE.format(rank)).write_bytes(
            packed(head(rank, size)) + bodies.get(rank, bodies[rank % 16]))


def run(root: Path, way: str, path: Path) -> dict[str, Any]:
    done = subprocess.run(
        [root / "build-tools/python/bin/python", Path(__file__).with_name("job_client.py"), way,
         path], capture_output=True, text=True,
        env={"WAVEPROF_LIBRARY": str(root / "build/libwaveprof.so"), **os.environ,
             "PYTHONPATH": str(root / "python")})
    if done.returncode != 0:
        raise BenchError(f"reading {path} failed:\n{done.stderr}")
    figures: dict[str, Any] = json.loads(done.stdout)
    return figures


def median_runs(root: Path, rounds: int, path: Path) -> dict[str, dict[str, Any]]:
    """The ways take turns, and the run of median time stands for each."""
    turns = [{way: run(root, way, path) for way in WAYS} for _ in range(rounds)]
    runs = {way: sorted((turn[way] for turn in turns), key=lambda run: float(run["seconds"]))[
        rounds // 2] for way in WAYS}
    print_table([(path.name, "s", "of it judging", "idle MB", "peak MB")] + [
        (WAYS[way], f"{run['seconds']:.2f}", f"{run['judging_seconds']:.2f}",
         f"{run['idle_mb']:.0f}", f"{run['peak_mb']:.0f}") for way, run in runs.items()])
    cluster = runs["cluster"]
    sizes = [size / 1e3 for size in cluster["digest_sizes"]]
    print(f"  a worker: {cluster['idle_worker_mb']:.0f} MB idle, {cluster['worker_mb']:.0f} MB at "
          f"most; a digest: {statistics.median(sizes):.1f} kB, at most {max(sizes):.1f}; "
          f"the files: {sum(file.stat().st_size for file in path.iterdir()) / 1e6:.0f} MB\n"
          f"  findings: {', '.join(dict.fromkeys(cluster['rules']))}")
    return runs


def measure(root: Path, rounds: int, paths: list[Path]) -> list[Target]:
    """Takes a job, and one of eight times its ranks."""
    few, many = (median_runs(root, rounds, path) for path in paths)
    agree = all(len({run["findings"] for run in runs.values()}) == 1 for runs in (few, many))
    return [Target("findings in all ways", "identical" if agree else "differ", "identical", agree),
            at_most("time on Dask for eight times the ranks",
                    many["cluster"]["seconds"] / few["cluster"]["seconds"], 9, "x"),
            at_most("a worker's memory for eight times the ranks",
                    many["cluster"]["worker_mb"] / few["cluster"]["worker_mb"], 1.2, "x"),
            at_most("time on Dask over threads",
                    many["cluster"]["seconds"] / many["threads"]["seconds"], 1.5, "x")]


def measure_huge(root: Path, fewer: Path, more: Path) -> Target:
    """Takes a job, and one of 16 times its ranks. Each is read once, on Dask."""
    runs = {path.name: run(root, "cluster", path) for path in (fewer, more)}
    print_table([("on Dask", "s", "client's CPU s", "client MB", "worker MB", "digests MB")] + [
        (name, f"{run['seconds']:.1f}", f"{run['cpu_seconds']:.1f}", f"{run['peak_mb']:.0f}",
         f"{run['worker_mb']:.0f}", f"{sum(run['digest_sizes']) / 1e6:.0f}")
        for name, run in runs.items()])
    return at_most("the client's work for 16 times the ranks",
                   runs[more.name]["cpu_seconds"] / runs[fewer.name]["cpu_seconds"], 18, "x")
