"""The HIP tracer against AMD's headers, and in a runtime that is made up."""

import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import null_gpu
import records
from preloading import HIP_LIBRARY


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@unittest.skipUnless(shutil.which("nm"), "needs nm")
class Library(unittest.TestCase):
    def test_it_exports_only_what_the_runtime_calls_and_what_it_stands_in_for(self):
        names = re.findall(r" [^A] (\w+)", output_of("nm", "-D", "--defined-only", HIP_LIBRARY))
        self.assertEqual({name for name in names if not re.match(r"(_Z\d+|_*)hip|roctx", name)},
                         {"OnLoad", "OnUnload", "dlsym"})

    def test_it_takes_nothing_from_any_library_but_libc(self):
        needed = re.findall(r" U (\S+)", output_of("nm", "-D", HIP_LIBRARY))
        self.assertEqual({re.sub(r".*@|_[\d.]+$", "", name) for name in needed}, {"GLIBC"})


@null_gpu.on_each_runtime
class Slots(null_gpu.Case):
    def slots_of(self, table):
        self.runtime.require()
        header = (self.runtime.prefix or Path("/usr")) / "include/hsa/hsa_api_trace.h"
        body = re.search(rf"^struct {table} \{{(.*?)^\}};", header.read_text(), re.S | re.M)[1]
        return {name: str(slot) for slot, name in enumerate(re.findall(r"hsa_(\w+)_fn;", body))}

    def test_each_function_is_where_amds_header_has_it(self):
        source = (null_gpu.CHECKOUT / "src/tracer/hip/runtime/hsa.c").read_text()
        core, amd = self.slots_of("CoreApiTable"), self.slots_of("AmdExtTable")
        ours = dict(re.findall(r"^ +CORE\((\w+), (\d+)\)", source, re.M))
        for name, old, new in re.findall(r"^ +AMD\((\w+), (\w+), (\d+)\)", source, re.M):
            slot = old if len(amd) < 55 else new
            ours[name] = slot if slot != "ABSENT" and int(slot) < len(amd) else None
        self.assertGreater(len(ours), 30)
        self.assertEqual(ours, {name: {**core, **amd}.get(name) for name in ours})


class MadeUp(unittest.TestCase):
    def play(self, major, step, slots, scenario, status=0, **variables):
        program = null_gpu.built("queues/made_up_runtime.c", "cc", "-O1", "-ldl")
        with tempfile.TemporaryDirectory() as directory:
            done = subprocess.run(
                [program, HIP_LIBRARY, *map(str, (major, step, slots)), scenario], timeout=60,
                capture_output=True, text=True,
                env=dict(WAVEPROF_TRACE_DIRECTORY=directory, **variables))
            self.assertEqual(done.returncode, status, done.stderr)
            trace, = records.read_directory(directory)
        self.copies = [(copy.bytes, copy.direction) for copy in trace.copies]
        kernels = sorted(trace.kernels, key=lambda kernel: kernel.grid)
        times = [list(map(int, line.split())) for line in done.stdout.splitlines()]
        self.assertEqual(len(kernels), len(times))
        for kernel, (start_ns, end_ns) in zip(kernels, times):
            self.assertAlmostEqual(kernel.start_ns, start_ns, delta=20_000)
            self.assertAlmostEqual(kernel.end_ns - kernel.start_ns, end_ns - start_ns, delta=500)
        return [kernel.grid for kernel in kernels], dict(trace.losses)

    def test_a_table_of_unknown_layout_is_left_alone(self):
        for version in (3, 0, 100), (0, 0, 48), (1, 0, 30), (2, 0, 48), (2, 4, 60):
            with self.subTest(version):
                self.assertEqual(self.play(*version, "untouched"), ([], {"unsupported": 1}))

    def test_times_follow_a_clock_that_drifts(self):
        self.assertEqual(self.play(2, 4, 71, "drift"), ([(n, 1, 1) for n in range(1, 11)], {}))

    def test_the_first_kernel_after_a_suspend_keeps_its_length(self):
        self.assertEqual(self.play(2, 4, 71, "suspend"), ([(1, 1, 1)], {}))

    def test_a_batch_may_wrap_around_the_ring(self):
        self.assertEqual(self.play(2, 7, 74, "wrapped"), ([(n, 1, 1) for n in range(1, 5)], {}))

    def test_a_queue_that_cannot_be_intercepted_is_made_and_counted(self):
        self.assertEqual(self.play(2, 4, 71, "plain_queue"), ([], {"no queues": 1}))

    def test_memory_that_is_mapped_to_a_reserved_address_is_a_gpus(self):
        self.play(2, 4, 71, "mapped_memory")
        self.assertEqual(self.copies, [(9, "to host")])

    def test_a_shared_signal_is_left_with_the_times_of_its_last_kernel(self):
        self.assertEqual(self.play(2, 4, 71, "late_pair"), ([(n, 1, 1) for n in (1, 2, 3)], {}))

    def test_no_kernel_waits_for_one_that_it_overlaps(self):
        for version in (1, 0, 48), (1, 0, 55), (2, 7, 74):
            with self.subTest(version):
                self.assertEqual(self.play(*version, "overlap", status=-signal.SIGKILL),
                                 ([(2, 1, 1), (3, 1, 1), (4, 1, 1)], {}))

    def test_an_extended_dispatch_counts_clusters_where_the_runtime_has_those(self):
        self.assertEqual(self.play(2, 13, 84, "clusters", WAVEPROF_HIP_METHOD="intercept"),
                         ([(7 * 2 * 64, 3 * 4 * 2, 2)], {}))
        self.assertEqual(self.play(2, 4, 71, "clusters"), ([], {}))
