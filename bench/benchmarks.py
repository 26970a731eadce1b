"""waveprof's speed targets. Start this with bench/run, which provides what it needs.

A benchmark is a function that compares commands and returns targets, and a row of BENCHMARKS.
"""

from __future__ import annotations

import argparse
import csv
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable

import exports
import hip_tracer
import html_report
import inputs
import inspecting
import job
import model_trace
import narrowing
import opencl_tracer
from example import gate_rates, prediction
from harness import (BenchError, Command, Stopwatch, Target, at_least, at_most, describe_machine,
                     print_targets)
from roofs import against_clpeak

ROOT = Path(__file__).resolve().parent.parent
WAVEPROF = ROOT / "build" / "waveprof"
TEST_DATA = Path(os.environ.get("WAVEPROF_TEST_DATA") or ROOT.parent / "shared").resolve()
CORPUS = TEST_DATA / "corpus"
MAKE_LARGE = TEST_DATA / "tools" / "make-large"

POLARS_TIMER = """\
import sys, time
import polars as pl, polars.selectors as cs
path = sys.argv[1]
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
POLARS_LOAD = "pl.read_csv(path).select(cs.numeric().mean())"
JSON_LOAD = """\
import json, os, sys, time
start = time.perf_counter()
trace = json.load(open(sys.argv[1]))
print(time.perf_counter() - start, flush=True)
os._exit(0)
"""
NOISE = 0.05  # what two timings of one command differ by


@dataclass(frozen=True)
class Bench:
    stopwatch: Stopwatch
    cache: Path
    peers: Path
    huge: bool

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """An input, which is made only once."""
        path = self.cache / name
        if not path.exists():
            print(f"Generating {path}", file=sys.stderr)
            # An interrupted run must not leave half an input to be timed by the next.
            unfinished = path.with_suffix(".partial")
            shutil.rmtree(unfinished, ignore_errors=True)
            make(unfinished)
            unfinished.rename(path)
            os.sync()  # or writing it back would take a core from the first timings
        return path

    def generated(self, kind: str, count: int) -> Path:
        """The output of `make-large KIND COUNT`."""
        return self.made(f"{kind}-{count}", lambda path: subprocess.run(
            [sys.executable, MAKE_LARGE, kind, str(count), path], check=True))

    def polars(self, label: str, statement: str, path: Path) -> Command:
        words = (self.peers / "bin" / "python", "-c", POLARS_TIMER.format(statement), path)
        return Command(f"polars, {label}", words, times_itself=True)

    def duckdb(self, label: str, query: str) -> Command:
        return Command(f"DuckDB, {label}", (self.peers / "bin" / "duckdb", "-csv", "-c", query))

    def describe_peers(self) -> str:
        def first_word(program: str, *words: str) -> str:
            output = subprocess.check_output([self.peers / "bin" / program, *words], text=True)
            return output.split()[0]

        polars = first_word("python", "-c", "import polars; print(polars.__version__)")
        return f"polars {polars}, DuckDB {first_word('duckdb', '--version')}"


def metrics(path: Path, *options: str, form: str = "csv") -> Command:
    words = ("--format", form, *options)
    return Command(" ".join(("waveprof metrics", *words)), (WAVEPROF, "metrics", path, *words))


def waveprof(command: str, path: Path, *options: str) -> Command:
    return Command(" ".join(("waveprof", command, *options)), (WAVEPROF, command, path, *options))


def with_avx2(command: Command) -> Command:
    """Many login nodes have no wider vectors."""
    return replace(command, label=f"{command.label}, AVX2", environment={"WAVEPROF_SIMD": "avx2"})


def line_count(path: Path) -> Command:
    return Command("wc -l", ("wc", "-l", path))


def sql_text(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def sql_average(table: Path) -> str:
    """SQL cannot choose columns by type, so those that hold text are left out by name."""
    with open(table, newline="") as file:
        first_row = next(csv.DictReader(file))
    text = [name for name, cell in first_row.items() if not cell.replace(".", "", 1).isdigit()]
    return (f"SELECT avg(COLUMNS(name -> name NOT IN ({', '.join(map(sql_text, text))}))) "
            f"FROM read_csv({sql_text(table)})")


def small(bench: Bench) -> list[Target]:
    path = CORPUS / "workload" / "vcopy-mi300x"
    as_csv, as_text, _ = bench.stopwatch.compare(
        metrics(path),
        metrics(path, form="text"),
        bench.polars("load and average", POLARS_LOAD, path / "pmc_perf.csv"))
    return [at_most("time as csv", 1000 * as_csv.seconds, 20, "ms"),
            at_most("time as text", 1000 * as_text.seconds, 20, "ms")]


def large(bench: Bench) -> list[Target]:
    path = bench.generated("workload", 20_000)
    table = path / "pmc_perf.csv"
    work_alone = bench.polars("load and average alone", POLARS_LOAD, table)
    whole_command = Command("polars, the whole command", work_alone.words)
    ours, whole, alone, *_ = bench.stopwatch.compare(
        with_avx2(metrics(path)),
        whole_command,
        work_alone,
        bench.duckdb("average", sql_average(table)),
        line_count(table))
    return [at_least("speed against the polars command", whole.seconds / ours.seconds, 12, "x"),
            at_least("speed against polars' work alone", alone.seconds / ours.seconds, 12, "x"),
            at_most("peak RSS", ours.peak_mb, 300, "MB")]


def scaling(bench: Bench) -> list[Target]:
    counts = [2_000, 20_000, 200_000] if bench.huge else [2_000, 20_000]
    timings = bench.stopwatch.compare(*(
        replace(metrics(bench.generated("workload", count)), label=f"{count:,} dispatches")
        for count in counts))
    targets = []
    for fewer, more in zip(timings, timings[1:]):
        targets += [at_most(f"time for {more.label}", more.seconds / fewer.seconds, 11, "x"),
                    at_most(f"memory for {more.label}", more.peak_mb / fewer.peak_mb, 11, "x")]
    return targets


def identical(bench: Bench) -> list[Target]:
    path = bench.generated("workload", 20_000)
    timings = bench.stopwatch.compare(
        metrics(path),
        *(metrics(path, "--threads", count) for count in ("1", "7")),
        *(replace(metrics(path), label=f"WAVEPROF_SIMD={name}", environment={"WAVEPROF_SIMD": name})
          for name in ("portable", "avx2", "avx512")))
    expected = timings[0].runs[0].digest
    odd = [t.label for t in timings if any(run.digest != expected for run in t.runs)]
    figure = f"differ: {'; '.join(odd)}" if odd else "identical"
    return [Target("output bytes", figure, "identical", not odd)]


def diagnosis(bench: Bench) -> list[Target]:
    path = bench.generated("workload", 20_000)
    analyzed, tables = bench.stopwatch.compare(waveprof("analyze", path), metrics(path))
    return [at_most("analyze over metrics", analyzed.seconds / tables.seconds, 1, "x")]


def export(bench: Bench) -> list[Target]:
    return exports.measure(bench.stopwatch, WAVEPROF, bench.generated("trace", 3_000_000))


def query(bench: Bench) -> list[Target]:
    return exports.measure_query(bench.stopwatch, WAVEPROF, bench.generated("trace", 400_000))


def trace(bench: Bench) -> list[Target]:
    count = 3_000_000
    path = bench.generated("trace", count)
    duration = "End_Timestamp - Start_Timestamp"
    ours, peer, analyzed, _ = bench.stopwatch.compare(
        with_avx2(waveprof("kernels", path)),
        bench.duckdb("sum and median by kernel",
                     f"SELECT Kernel_Name, count(*), sum({duration}), median({duration}) "
                     f"FROM read_csv({sql_text(path)}) GROUP BY 1"),
        with_avx2(waveprof("analyze", path)),
        line_count(path))
    return [at_least("speed against DuckDB", peer.seconds / ours.seconds, 7, "x"),
            at_most("peak RSS for a dispatch", ours.peak_mb * 1e6 / count, 128, "B"),
            at_most("analyze over kernels", analyzed.seconds / ours.seconds, 3, "x")]


def counters(bench: Bench) -> list[Target]:
    path = bench.generated("counters", 400_000)
    ours, named, peer, _ = bench.stopwatch.compare(
        waveprof("metrics", path),
        waveprof("metrics", path, "--specs-correction", "gpu_model:MI300X"),
        bench.duckdb("average by kernel and counter",
                     "SELECT Kernel_Name, Counter_Name, avg(Counter_Value) "
                     f"FROM read_csv({sql_text(path)}) GROUP BY 1, 2"),
        line_count(path))
    return [at_least("speed against DuckDB", peer.seconds / ours.seconds, 5, "x"),
            at_least("the same with the GPU named", peer.seconds / named.seconds, 5, "x")]


def kineto(bench: Bench) -> list[Target]:
    path = bench.generated("kineto", 500_000)
    # Releases of Python differ by a factor of two here.
    pythons = {"the system's": Path(sys.executable), "conda-forge's": bench.peers / "bin/python"}
    ours, *peers = bench.stopwatch.compare(
        waveprof("analyze", path),
        *(Command(f"json.load alone, {name} Python", (python, "-c", JSON_LOAD, path),
                  times_itself=True) for name, python in pythons.items()))
    return [*(at_least(f"speed against {name} json.load", peer.seconds / ours.seconds, 20, "x")
              for name, peer in zip(pythons, peers)),
            at_most("peak RSS over file size", ours.peak_mb * 1e6 / path.stat().st_size, 1, "x")]


def avx2_analysis_over(bench: Bench, path: Path, peer: Command) -> float:
    ours, theirs = bench.stopwatch.compare(with_avx2(waveprof("analyze", path)), peer)
    return ours.seconds / theirs.seconds


def plain(bench: Bench) -> list[Target]:
    path = bench.generated("kineto", 500_000)
    ratio = avx2_analysis_over(bench, path, line_count(path))
    return [at_most("analyze over wc -l", ratio, 3, "x")]


def gzipped(bench: Bench) -> list[Target]:
    (real,) = (CORPUS / "kineto" / "owlv2-mi300").glob("*.json.gz")
    large = bench.made("kineto-500000.json.gz",
                       partial(inputs.gzipped, bench.generated("kineto", 500_000)))
    targets = []
    for name, path in (("500,000 kernels", large), ("owlv2", real)):
        peer = Command("igzip -t", ("igzip", "-t", path))
        targets.append(at_most(f"analyze over igzip -t, {name}",
                               avx2_analysis_over(bench, path, peer), 2.5, "x"))
    return targets


def model(bench: Bench) -> list[Target]:
    (path,) = (CORPUS / "kineto" / "owlv2-mi300").glob("*.json.gz")
    bare = bench.made("owlv2-bare.json.gz", partial(inputs.bare_trace, path))
    analyzed, bare_analyzed, listed, bare_listed, operators, by_line = bench.stopwatch.compare(
        *(command for name in ("analyze", "kernels") for command in (
            waveprof(name, path), replace(waveprof(name, bare), label=f"waveprof {name}, bare"))),
        waveprof("operators", path),
        waveprof("operators", path, "--by", "line"))
    return [at_most("analyze over the bare trace", analyzed.seconds / bare_analyzed.seconds, 1.3,
                    "x"),
            at_most("kernels over the bare trace", listed.seconds / bare_listed.seconds, 1 + NOISE,
                    "x"),
            *(at_most(f"{ours.label} over kernels", ours.seconds / listed.seconds, 1.5, "x")
              for ours in (operators, by_line))]


def rocpd(bench: Bench) -> list[Target]:
    source = CORPUS / "rocpd" / "llamacpp-r9700" / "32432_results.db"
    path = bench.made("rocpd-1000000", lambda to: inputs.repeated_rocpd(source, 1_000_000, to))
    listed, analyzed, peer = bench.stopwatch.compare(
        with_avx2(waveprof("kernels", path)),
        with_avx2(waveprof("analyze", path)),
        Command("sqlite3, top_kernels", (bench.peers / "bin" / "sqlite3", "-readonly", path,
                                         "SELECT * FROM top_kernels")))
    return [at_most("kernels over sqlite3", listed.seconds / peer.seconds, 0.15, "x"),
            at_most("analyze over sqlite3", analyzed.seconds / peer.seconds, 1, "x")]


def distinct(bench: Bench) -> list[Target]:
    """Showing a kernel costs time too, so the cost of a dispatch is the slope between two sizes.

    A slope doubles the noise, so the sizes lie far apart and there are many rounds.
    """
    fewer, more = 500_000, 6_000_000

    def of(kernels: int, count: int) -> Command:
        path = bench.made(f"even-trace-{count}-of-{kernels}",
                          lambda to: inputs.trace_of_many_kernels(MAKE_LARGE, count, kernels, to))
        return replace(waveprof("kernels", path), label=f"{count:,} of {kernels:,} kernels")

    patient = replace(bench.stopwatch, rounds=max(bench.stopwatch.rounds, 15))
    timings = patient.compare(
        *(of(kernels, count) for kernels in (200, 5000) for count in (fewer, more)))
    slopes = statistics.median(
        (many.seconds - many_short.seconds) / (few.seconds - few_short.seconds)
        for few_short, few, many_short, many in zip(*(timing.runs for timing in timings)))
    return [at_most("a further dispatch, 5,000 over 200", slopes, 1 + NOISE, "x")]


def ranks(bench: Bench) -> list[Target]:
    few, many = bench.stopwatch.compare(*(
        replace(waveprof("analyze",
                         bench.made(f"ranks-{count}", partial(inputs.ranks, count, 2000))),
                label=f"{count:,} ranks")
        for count in (128, 1024)))
    return [at_most("time for eight times the ranks", many.seconds / few.seconds, 9, "x")]


def large_job(bench: Bench) -> list[Target]:
    paths = [bench.made(f"torch-job-{count}", partial(job.write, count)) for count in (128, 1024)]
    targets = job.measure(ROOT, bench.stopwatch.rounds, paths)
    if bench.huge:
        huge = bench.made("torch-job-16384", partial(job.write_repeating, 16384))
        targets.append(job.measure_huge(ROOT, paths[1], huge))
    return targets


def rank(bench: Bench) -> list[Target]:
    tables = bench.made("ranks-1024", partial(inputs.ranks, 1024, 2000))
    traces = bench.made("pytorch-ranks-1024", partial(narrowing.pytorch_ranks, 1024, 2000))
    return [narrowing.one_rank(bench.stopwatch, WAVEPROF, *case) for case in (
        ("rocprofv3", tables, "node000/4003_kernel_trace.csv"),
        ("PyTorch", traces, narrowing.pytorch_name(3)))]


def short_time(bench: Bench) -> list[Target]:
    return narrowing.short_times(bench.stopwatch, WAVEPROF, {
        "kernel trace": bench.generated("trace", 3_000_000),
        "PyTorch": bench.generated("kineto", 500_000)})


def roofs(bench: Bench) -> list[Target]:
    return against_clpeak(WAVEPROF, bench.cache)


def example(bench: Bench) -> list[Target]:
    return prediction(WAVEPROF, bench.stopwatch.rounds)


def gate(bench: Bench) -> list[Target]:
    return gate_rates(WAVEPROF, 20 * bench.stopwatch.rounds)


def tracer(bench: Bench) -> list[Target]:
    return opencl_tracer.measure(bench.stopwatch, WAVEPROF.with_name("libwaveprof-opencl.so"),
                                 bench.cache)


def hip(bench: Bench) -> list[Target]:
    return hip_tracer.measure(bench.stopwatch.rounds, WAVEPROF.with_name("libwaveprof-hip.so"),
                              bench.cache)


def inspect(bench: Bench) -> list[Target]:
    return inspecting.compare(bench.stopwatch, WAVEPROF)


def alarms(_: Bench) -> list[Target]:
    return inspecting.count_alarms(WAVEPROF)


def report(bench: Bench) -> list[Target]:
    return html_report.measure(bench.stopwatch, WAVEPROF, bench.generated("trace", 3_000_000))


def stacks(bench: Bench) -> list[Target]:
    path = bench.made("model-trace-3000000", partial(model_trace.write, 3_000_000))
    return html_report.measure(replace(bench.stopwatch, rounds=1), WAVEPROF, path,
                               ("operators", "steps", "flame"))


BENCHMARKS: dict[str, tuple[Callable[[Bench], list[Target]], str]] = {
    "small": (small, "every table of vcopy-mi300x"),
    "large": (large, "every table of 20,000 dispatches; the others only read pmc_perf.csv"),
    "scaling": (scaling, "ten times the dispatches"),
    "identical": (identical, "20,000 dispatches with any thread count and instruction set"),
    "diagnosis": (diagnosis, "all rules on 20,000 dispatches with counters"),
    "trace": (trace, "a rocprofv3 kernel trace of 3,000,000 dispatches"),
    "export": (export, "the same trace, exported and queried"),
    "query": (query, "every row of a kernel trace of 400,000 dispatches, through SQL"),
    "counters": (counters, "a rocprofv3 counter file of 400,000 dispatches with 8 counters"),
    "kineto": (kineto, "a PyTorch trace of 500,000 kernels, each with its call and operator"),
    "plain": (plain, "the same trace with AVX2, beside reading it"),
    "gzipped": (gzipped, "the same trace and a real one, gzipped, with AVX2, beside inflating"),
    "model": (model, "a real PyTorch trace with shapes and stacks, and bare of them"),
    "rocpd": (rocpd, "a rocpd database of 1,000,000 dispatches"),
    "rank": (rank, "one of 1,024 ranks, against its file alone"),
    "time": (short_time, "10 ms of a long trace, sifted and read whole"),
    "distinct": (distinct, "traces with 200 and with 5,000 distinct kernels"),
    "ranks": (ranks, "a kernel trace of 2,000 dispatches for each rank"),
    "job": (large_job, "a gzipped PyTorch trace for each rank: whole, in digests, and on Dask"),
    "inspect": (inspect, "the 777 code objects of Debian's librocsparse, 1.3 GB"),
    "alarms": (alarms, "how many of librocsparse's kernels each rule on code flags"),
    "report": (report, "the HTML report of 3,000,000 dispatches"),
    "stacks": (stacks, "the same of a PyTorch trace with shapes and stacks, 3.6 GB"),
    "example": (example, "the example program, slow and mended"),
    "gate": (gate, "diff --fail-over on live runs of the example program"),
    "roofs": (roofs, "the roofs of the first OpenCL device, beside clpeak's figures"),
    "tracer": (tracer, "OpenCL programs with and without the tracer"),
    "hip": (hip, "a HIP program on the null GPU, with and without the tracer"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description="Checks the speed targets.")
    parser.add_argument("names", nargs="*", metavar="BENCHMARK",
                        help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--runs", type=int, default=5, metavar="N",
                        help="time each command at least N times (default: 5)")
    parser.add_argument("--huge", action="store_true",
                        help="also scale to 200,000 dispatches and 16,384 ranks, on 5 GB of disk")
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    for name in args.names:
        if name not in BENCHMARKS:
            parser.error(f"there is no benchmark {name}; choose from {', '.join(BENCHMARKS)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def run(args: argparse.Namespace) -> bool:
    for path in (CORPUS, MAKE_LARGE):
        if not path.exists():
            raise BenchError(f"{path} is missing, and the inputs come from it")
    bench = Bench(Stopwatch(args.cache / "measure", args.runs), args.cache, args.peers, args.huge)
    print(f"{describe_machine()}; {bench.describe_peers()}")
    targets: list[Target] = []
    for name in args.names or BENCHMARKS:
        function, title = BENCHMARKS[name]
        print(f"\n{name}: {title}", flush=True)
        targets += [replace(target, label=f"{name}: {target.label}") for target in function(bench)]
    print("\ntargets")
    print_targets(targets)
    return all(target.met for target in targets)


if __name__ == "__main__":
    try:
        sys.exit(0 if run(parse_arguments()) else 1)
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench/run: {error}")
