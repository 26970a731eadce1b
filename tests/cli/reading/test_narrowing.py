"""Filters that apply while reading give what they give after a whole reading, in less memory."""

import gzip
import json
import os
import random
import resource
import shlex
import sqlite3
import subprocess

import perfetto_traces
import traces
from corpus import CORPUS, needs_corpus
from record_writer import TO_DEVICE, HipRecords
from sifting import ALWAYS, LAUNCHES, NEVER, PARTLY_KEPT, SiftingCase
from support import WAVEPROF, Case, environment, write
from traces import Call, Copy, Kernel, Range, Run


def random_run(seed, steps=30):
    """The host runs far ahead of two streams, and the records are in no order."""
    rng = random.Random(seed)
    run = Run([], [], [], [], [])
    now, free, number = 0, {1: 0, 2: 0}, 0
    for step in range(steps):
        began = now
        for _ in range(20):
            number += 1
            stream, kind = rng.choice([1, 1, 2]), rng.randrange(6)
            start = max(now + 9, free[stream] + rng.choice([1, 2, 30]))
            free[stream] = start + rng.randint(5, 20 + 25 * kind)
            if kind == 0:
                run.calls.append(Call("hipMemcpyAsync", now + 2, now + 5, number))
                run.copies.append(Copy(start, free[stream], number, 4096, stream))
            else:
                run.calls.append(Call("hipLaunchKernel", now + 2, now + 5, number))
                run.kernels.append(Kernel(f"k{kind}(int)", start, free[stream], number, stream))
            run.operators.append(Range(f"aten::op{kind}", now + 1, now + 6))
            now += rng.randint(7, 15)
        run.ranges.append(Range(f"ProfilerStep#{step}", began, now))
        if step % 4 == 3:
            number += 1
            run.calls.append(Call("hipDeviceSynchronize", now + 1, max(free.values()) + 3, number))
            now = max(free.values()) + rng.randint(5, 900)
        now += 1
    for events in run[1:]:
        rng.shuffle(events)
    return run._replace(kernels=sorted(run.kernels, key=lambda k: k.id))


def kineto(run):
    return traces.kineto(run._replace(kernels=run.kernels[::-1]))


def gzipped(run):
    return {name + ".gz": gzip.compress(text.encode()) for name, text in kineto(run).items()}


def keyed_rocpd(run):
    """As in rocprofv3's own, the events are stored by their ids."""
    tables = traces.rocpd_tables(run)
    columns, _ = tables["rocpd_event_a1"]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE rocpd_event_a1 (%s)" % ", ".join(
        name + (" INTEGER PRIMARY KEY" if name == "id" else "") for name in columns.split()))
    traces.fill(database, tables)
    return {"1_results.db": database.serialize()}


def hip_records(run):
    records = HipRecords()
    work = {event.id: event for event in run.kernels + run.copies}
    for call in run.calls:
        records.call(call.name, 1000 * call.start, 1000 * call.end)
        own = work.get(call.id)
        if isinstance(own, Kernel):
            records.dispatch(own.name, 1000 * own.start, 1000 * own.end, stream=own.stream)
        elif own:
            records.move(TO_DEVICE, own.bytes, 1000 * own.start, 1000 * own.end, stream=own.stream)
    return {"77.wpr": records.exit().data}


class Equality(SiftingCase):
    def test_any_time_in_each_format(self):
        writers = [kineto, gzipped, traces.rocprofv3_csv, traces.rocprofv3_json, traces.rocpd,
                   keyed_rocpd, perfetto_traces.rocprofv3, hip_records]
        for seed, writer in enumerate(writers):
            path = self.trace(writer(random_run(seed)))
            rng = random.Random(seed)
            start = rng.randrange(20_000)
            time = ("--time", f"{start}-{start + rng.randint(600, 4000)}us")
            with self.subTest(writer=writer.__name__, time=time):
                self.assert_same(path, *time, "--details")
                self.assert_same("kernels", path, *time, "-k", 0, "-k", 3, "--format", "json")
                self.assert_same("query", path, *time, LAUNCHES)
                self.assert_same("kernels", path, "-k", 1, "--stream", 2)

    def test_ranges_ends_and_refusals(self):
        path = self.trace(kineto(random_run(7)))
        self.assert_same(path, "--range", "ProfilerStep#15", "--format", "json")
        self.assert_same("operators", path, "--time", "20ms-")
        self.assert_same("steps", path, "--time", "9-15ms")
        self.assert_same(path, "--time", "-1ms")
        self.assert_same("kernels", path, "-d", "300-310")
        self.assert_same(path, "--time", "9-10s", status=1)
        self.assert_same(path, "--time", "soon", status=2)
        self.assert_same("kernels", path, "-k", "absent", status=1)

    def test_a_note_tells_that_faults_elsewhere_go_unseen(self):
        path = self.trace(kineto(random_run(7)))
        self.waveprof("kernels", path, "-k", 1, **ALWAYS)
        self.assertIn(PARTLY_KEPT, self.stderr)
        self.waveprof("kernels", path, "-k", 1, **NEVER)
        self.assertNotIn(PARTLY_KEPT, self.stderr)

    def test_steps_keep_their_numbers(self):
        run = random_run(3)
        idle = [step for step in run.ranges if step.name[-2:] in ("#5", "#6")]
        ids = {call.id for call in run.calls for step in idle
               if step.start <= call.start <= step.end}
        gaps = Run(*([event for event in events if getattr(event, "id", None) not in ids]
                     for events in run))
        ends = run._replace(ranges=[Range("Optimizer.step#SGD.step", step.end - 9, step.end)
                                    for step in run.ranges])
        twice = ends._replace(ranges=ends.ranges + [
            Range("Optimizer.step#Adam.step", step.end + 1, step.end + 2) for step in run.ranges])
        repeats = Run([Kernel(f"k{i % 7}", 40 * i, 40 * i + 30, i + 1) for i in range(700)])
        for name, variant in dict(gaps=gaps, ends=ends, twice=twice, repeats=repeats).items():
            with self.subTest(name):
                path = self.trace(kineto(variant))
                self.assert_same("query", path, "--time", "20-22ms", LAUNCHES)
                self.assert_same("steps", path, "--time", "20-22ms")

    def test_a_run_in_two_formats(self):
        run = random_run(4)
        run = Run([k._replace(name="k") for k in run.kernels])
        path = self.trace({**traces.rocprofv3_csv(run), **traces.rocpd(run)})
        self.assert_same("kernels", path, "--time", "15-16ms")

    @needs_corpus
    def test_real_traces(self):
        for path, time in (("kineto/resnet-ddp-mi300", "47-60ms"),
                           ("kineto/vllm-graph-decode", "6-7.5ms"),
                           ("rocpd/llamacpp-r9700", "240-300ms")):
            self.assert_same(CORPUS / path, "--time", time, "--details")

    def test_counters_of_one_kernel(self):
        run = traces.counted(random_run(8), SQ_WAVES=8, SQ_INSTS_SALU=80)
        run = Run([k._replace(counters=dict(SQ_WAVES=8, SQ_INSTS_SALU=k.id)) for k in run.kernels])
        path = self.trace(traces.rocprofv3_csv(run, has_trace=False))
        self.assert_same("metrics", path, "-k", 1, "-b", "10.1")
        self.assert_same("metrics", path, "-d", "100-120", "-b", "10.1")

    def test_time_counts_from_the_first_of_processes_that_follow_each_other(self):
        first = random_run(9, steps=8)
        later = Run([k._replace(start=k.start + 10**6, end=k.end + 10**6) for k in first.kernels])
        path = self.trace({**traces.rocprofv3_csv(first, "node1/10_"),
                           **traces.rocprofv3_csv(later, "node1/11_")})
        self.assert_same(path, "--time", "1002-1004ms")


class Memory(Case):
    def setUp(self):
        super().setUp()
        event = '{"ph":"X","cat":"cpu_op","name":"aten::add","pid":1,"tid":1,"ts":9e9,"dur":1},'
        rest = json.dumps(traces.kineto_events(traces.RUN))[1:]
        block = gzip.compress(event.encode() * 100_000, 1)
        write(self.root / "big.json.gz", gzip.compress(b'{"traceEvents":[') + block * 20
              + gzip.compress(rest.encode() + b"}"))

    def limited(self, *arguments, input=b""):
        done = subprocess.run(
            [WAVEPROF, *arguments, "--threads", "1"], cwd=self.root, env=environment(**ALWAYS),
            capture_output=True, input=input,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (96 << 20, 96 << 20)))
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def test_a_slice_fits_where_the_whole_does_not(self):
        whole = self.limited("big.json.gz")
        self.assertEqual(whole.returncode, 1)
        self.assert_mentions(whole.stderr, "big.json.gz: out of memory", "--time", "--step")
        self.assertNotIn("--rank", whole.stderr)
        part = self.limited("big.json.gz", "--time", "0-200us")
        self.assertEqual(part.returncode, 0, part.stderr)
        self.assertIn("2 of 4 dispatches", part.stdout)

    def test_only_what_helps_is_advised(self):
        (self.root / "job").mkdir()
        for rank in range(2):
            os.link(self.root / "big.json.gz", self.root / f"job/rank{rank}.json.gz")
        for arguments, advice in (
                (("big.json.gz", "--phase", "1"), "give --time 0-1s in place of --phase"),
                (("big.json.gz", "--step", "1"), "--time 0-1s` reads a part of it"),
                (("query", "job", "SELECT * FROM calls"), "--step N; --rank N reads one rank")):
            self.assertEqual(self.limited(*arguments).stderr[-len(advice) - 1:], advice + "\n")
        with open(self.root / "big.json.gz", "rb") as file:
            piped = self.limited("/dev/stdin", "--time", "0-1ms", input=file.read())
        self.assertIn("it is read whole whatever the filters", piped.stderr)

    def in_cgroup(self, *arguments):
        if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode != 0:
            self.skipTest("no right to mount a tmpfs")
        script = ("mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && "
                  "echo 33554432 >memory.max && echo 0 >memory.swap.max && cd - >/dev/null && "
                  f"exec {shlex.join([WAVEPROF, *arguments])}")
        done = subprocess.run(["unshare", "-m", "sh", "-c", script], cwd=self.root,
                              env=environment(), capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        return done.stderr

    def test_the_limit_of_a_cgroup_is_seen_coming(self):
        self.assert_mentions(self.in_cgroup("big.json.gz"), "big.json.gz: out of memory", "32 MiB",
                             "--time")

    def test_that_end_leaves_no_temporary_file(self):
        path = self.trace(kineto(traces.RUN))
        before = set(self.root.iterdir())
        rows = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000) "
                "SELECT i, iif(i < 100000, 1, length(hex(zeroblob(i * 1000)))) FROM n")
        self.assertIn("32 MiB", self.in_cgroup("query", str(path), rows, "-o", "rows.csv"))
        self.assertEqual(set(self.root.iterdir()), before)


if "sanitize" in WAVEPROF:
    del Memory  # a sanitizer's own reservations would not survive these limits


def work(name, start=0):
    return Run([Kernel(name, start + 100 * i, start + 100 * i + 50, i + 1) for i in range(4)])


def hosts(**processes):
    return {name: text for host, runs in processes.items() for pid, run in enumerate(runs, 40)
            for name, text in traces.rocprofv3_csv(run, f"{host}/{pid}_").items()}


def stated(ranks, size):
    return {name: text for pid, rank in enumerate(ranks, 70) for name, text in traces.kineto(
        work(f"of{rank}"), f"node_{pid}.pt.trace.json",
        distributedInfo=dict(rank=rank, world_size=size)).items()}


class Ranks(Case):
    def assert_ranks(self, path, expected, is_alone):
        """`expected` has the kernels of each rank, which a whole reading must confirm."""
        rows = self.rows("query", path, "SELECT DISTINCT rank, name FROM dispatches ORDER BY 1, 2")
        self.assertEqual([(int(row["rank"]), row["name"]) for row in rows],
                         [(rank, name) for rank, names in expected.items() for name in names])
        for rank, names in expected.items():
            report = self.json(path, "--rank", rank)
            self.assertEqual(sorted(row["name"] for row in report["kernels"]), names)
            self.assertEqual(f"Only rank {rank} of" in self.stderr, is_alone[rank], rank)

    def test_processes_side_by_side(self):
        path = self.trace(hosts(node1=[work("a"), work("b", 70)], node2=[work("c"), work("d")]))
        self.assert_ranks(path, {0: ["a"], 1: ["b"], 2: ["c"], 3: ["d"]}, [True] * 4)
        self.assertEqual(sorted(row[0] for row in self.kernels(path, "--rank", "1-2")), ["b", "c"])
        self.assertIn("lie between 0 and 3", self.refusal(path, "--rank", "1,4"))

    def test_processes_that_follow_each_other_or_are_idle_shift_the_later_ranks(self):
        path = self.trace(hosts(node1=[work("a")], node2=[work("b"), work("c", 9000)],
                                node3=[work("d")]))
        self.assert_ranks(path, {0: ["a"], 1: ["b", "c"], 2: ["d"]}, [True, False, False])
        files = hosts(node1=[work("a"), work("b")], node2=[work("c")])
        name = "node1/41_kernel_trace.csv"
        files[name] = files[name].splitlines(keepends=True)[0]
        self.assert_ranks(self.trace(files), {0: ["a"], 1: ["c"]}, [False, False])

    def test_ranks_that_the_files_state(self):
        for ranks, size in ([2, 0, 3, 1], 4), ([5, 0, 2], 8):
            self.assert_ranks(self.trace(stated(ranks, size)),
                              {rank: [f"of{rank}"] for rank in sorted(ranks)}, [True] * size)

    def test_a_number_means_one_kernel_however_the_rank_is_read(self):
        def run(*names):
            return Run([Kernel(name, 100 * i, 100 * i + 50, i + 1) for i, name in enumerate(names)])
        path = self.trace(hosts(node1=[run(*"a" * 30, "c")], node2=[run(*"b" * 20, "c", "a")]))
        for rank in "1", "node2":
            for variables in ALWAYS, NEVER:
                for number, name in enumerate("bca"):
                    text = self.waveprof("kernels", path, "--rank", rank, "-k", number,
                                         "--format", "json", **variables)
                    self.assertEqual([row["name"] for row in json.loads(text)["kernels"]], [name])
                    self.assertIn(f"-k {number} goes by the kernels of the chosen", self.stderr)
        self.waveprof("kernels", path, "--rank", 1, "-k", "b")
        self.assertNotIn("chosen ranks", self.stderr)

    def test_other_ranks_are_not_read_but_for_collectives(self):
        files = {name: text for rank in range(3) for name, text in
                 traces.rocprofv3_csv(traces.RUN, f"rank{rank}/40_").items()}
        files["rank2/40_kernel_trace.csv"] += "cut,short"
        path = self.trace(files)
        self.waveprof(path, "--rank", 1)
        self.assertNotIn("cut short", self.stderr)
        self.assert_mentions(self.stderr, "Only rank 1 of 3 was read", "`waveprof collectives`")
        (call,) = self.json("collectives", path, "--rank", 1)["collectives"]
        self.assertEqual(call["ranks"], 3)
