"""The null GPU is what the tracer is held to, so here it is held to what programs see."""

import signal
import subprocess
import sys
import unittest
from collections import Counter

import null_gpu
from support import environment
from test_queues import plain_hsa

MS = 1_000_000
# As PyTorch's expandable segments do, it maps two allocations side by side, and then moves one.
# Then it clears so much that the null GPU drops the pages.
SEGMENTS = """
import os, sys
from ctypes import *
hip, half, start, handles = CDLL(sys.argv[1]), 2 << 20, c_void_p(), [c_void_p(), c_void_p()]
data, back = os.urandom(2 * half), create_string_buffer(2 * half)

def call(name, *arguments):
    status = hip[name](*(c_size_t(each) if type(each) is int else each for each in arguments))
    assert status == 0, (name, status)

def show(handle, address):
    call("hipMemMap", address, half, 0, handle, 0)
    call("hipMemSetAccess", address, half, (c_int * 3)(1, 0, 3), 1)

call("hipMemAddressReserve", byref(start), 2 * half, 0, None, 0)
for index, handle in enumerate(handles):
    call("hipMemCreate", byref(handle), half, (c_int * 8)(1, 0, 1, 0), 0)
    show(handle, start.value + index * half)
call("hipMemcpyHtoD", start, data, 2 * half)
call("hipMemsetD8", start.value + half, 7, 2000)
for index in 0, 1:
    call("hipMemUnmap", start.value + index * half, half)
show(handles[1], start.value)
call("hipMemcpyDtoH", back, start, half)
assert back.raw[:half] == bytes([7]) * 2000 + data[half + 2000:]
call("hipMemUnmap", start, half)
for handle in handles:
    call("hipMemRelease", handle)

call("hipMalloc", byref(start), 10 * half)
call("hipMemcpyHtoD", start.value + 7 * half, data, 2 * half)
call("hipMemsetD8", start, 0, 8 * half)
call("hipMemcpyDtoH", back, start.value + 7 * half, 2 * half)
assert back.raw == bytes(half) + data[half:]
"""


class Case(null_gpu.Case):
    @classmethod
    def play(cls, *scenarios, **how):
        return cls.run_on_gpu(cls.program("untraced.hip"), *scenarios, **how)


@null_gpu.on_each_runtime
class Kernels(Case):
    @classmethod
    def setUpClass(cls):
        done = cls.play("kernels", "events", "streams", "values",
                        times={"slow": "5ms", "pl*n": "1us+0.5ns/item", "": "20us"})
        cls.printed = done.stdout.split()
        kernels, cls.barriers = done.log.kernels, done.log.barriers
        cls.first, cls.between_events, cls.in_streams = kernels[:4], kernels[4], kernels[5:]

    def test_names_and_sizes_are_those_launched(self):
        self.assertEqual([(each.name, each.grid, each.workgroup, each.lds) for each in self.first],
                         [("plain", (40, 12, 4), (8, 4, 2), 0),
                          ("shares", (1024, 1, 1), (256, 1, 1), 1024 + 512),
                          ("spills", (64, 1, 1), (64, 1, 1), 0), ("slow", (1, 1, 1), (1, 1, 1), 0)])
        self.assertEqual([each.name for each in self.first if each.scratch >= 256], ["spills"])

    def test_they_take_the_times_that_were_set(self):
        self.assertEqual([each.ns for each in self.first], [1000 + 960, 20000, 20000, 5 * MS])

    def test_they_run_in_turn_on_the_host_s_clock(self):
        times = [int(self.printed[0]), *(ns for each in self.first
                                         for ns in (each.start_ns, each.end_ns)),
                 int(self.printed[1])]
        self.assertEqual(times, sorted(times))

    def test_the_gpu_s_clock_has_its_own_rate_and_origin(self):
        slow = self.first[3]
        self.assertEqual(slow.end_tick - slow.start_tick, 5 * MS // 10)
        self.assertGreater(abs(slow.start_tick * 10 - slow.start_ns), 3600 * 1000 * MS)

    def test_the_program_s_events_measure_the_same(self):
        kernel = self.between_events
        expected_ns = 5 * MS
        if self.runtime.version < (6, 0):  # Its start is a barrier, queued before the kernel.
            expected_ns += min(kernel.start_ns - each.end_ns for each in self.barriers
                               if each.end_ns <= kernel.start_ns)
        # The runtime converts to a clock that NTP may slew.
        self.assertAlmostEqual(float(self.printed[2]) * MS / expected_ns, 1, delta=0.001)

    def test_a_stream_waits_for_another_s_event(self):
        awaited, waiting = self.in_streams[:2]
        self.assertEqual((awaited.name, waiting.name), ("slow", "plain"))
        self.assertNotEqual(awaited.queue, waiting.queue)
        self.assertGreaterEqual(waiting.start_ns, awaited.end_ns)

    def test_a_graph_runs_when_it_is_replayed_and_not_when_captured(self):
        self.assertEqual([each.grid for each in self.in_streams[2:]], [(2, 1, 1)] * 3 * 4)


@null_gpu.on_each_runtime
class Memory(Case):
    def test_every_byte_arrives(self):
        self.assertEqual({each.engine for each in self.play("copies", "fills", "rectangles")
                          .log.copies}, {"sdma", "hip", "hsa"})

    def test_every_byte_arrives_with_a_small_bar_and_no_copy_engine(self):
        done = self.play("copies", "fills", "rectangles", "reads_vram", options=["--small-bar"],
                         env=dict(HSA_ENABLE_SDMA=0), status=-signal.SIGSEGV)
        self.assertEqual(done.stdout, "about to read\n")
        self.assertEqual({each.engine for each in done.log.copies}, {"hip", "hsa"})

    def test_copies_are_logged_and_allocations_counted(self):
        done = self.play("directions", "allocations",
                         options=["--link-time=1us+0.1ns/byte", "--vram-time=0.01ns/byte"])
        self.assertEqual([(each.direction, each.engine, each.bytes, each.ns)
                          for each in done.log.copies if each.engine != "hsa"],
                         [("HtoD", "sdma", 6000000, 601000), ("DtoD", "hip", 6000000, 60000),
                          ("fill", "hip", 6000000, 60000), ("DtoH", "sdma", 6000000, 601000)])
        before, during, after = (done.log.alive("allocated_bytes", int(ns))
                                 for ns in done.stdout.split())
        self.assertEqual((during - before, after - before), (64 << 20, 0))

    def test_two_gpus(self):
        log = self.play("two_gpus", options=["--gpus=2", "--peer-access"]).log
        self.assertEqual([(each.source, each.destination, each.bytes) for each in log.copies
                          if each.direction == "DtoD"], [(0, 1, 100000)])
        first, second = log.kernels
        self.assertEqual((first.gpu, second.gpu), (0, 1))
        self.assertNotEqual(first.start_tick * 10 - first.start_ns,
                            second.start_tick * 10 - second.start_ns)


class Hardware(Case):
    def test_a_doorbell_that_is_overwritten_delays_nothing(self):
        first, second = self.run_on_gpu(*plain_hsa(), "lost_doorbell",
                                        options=["--gap=7us"]).log.kernels
        self.assertEqual(second.start_ns - first.end_ns, 7000)

    def test_copies_count_a_shared_signal_down_on_a_gpu_that_has_peers(self):
        """Without atomics on the link to the CPU, both would store 1 in it."""
        program = self.program("copies.hip", link=["-lhsa-runtime64"])
        log = self.run_on_gpu(program, "start", "signal",
                              options=["--gpus=2", "--peer-access", "--link-time=5ms"]).log
        self.assertLessEqual({1000, 2000}, {each.bytes for each in log.copies})


class Segments(Case):
    runtime = null_gpu.CONDA  # HIP 5.2 only declares these calls

    def test_memory_that_is_mapped_by_hand_keeps_its_bytes_and_is_the_gpus(self):
        log = self.run_on_gpu(sys.executable, "-Sc", SEGMENTS, self.runtime.library()).log
        self.assertEqual({each.direction for each in log.copies if each.engine != "hsa"},
                         {"HtoD", "fill", "DtoH"})


@null_gpu.on_each_runtime
class Processes(Case):
    def test_no_launch_of_many_threads_is_lost_even_to_a_kill(self):
        log = self.play("threads", "killed", options=["--fast"], status=-signal.SIGKILL).log
        self.assertEqual(Counter((each.grid[0], each.ns) for each in log.kernels),
                         {(thread + 1, 0): 1000 for thread in range(6)})

    def test_a_child_has_its_own_log(self):
        log = self.play("forks").log
        self.assertEqual(len(log.pids), 2)
        self.assertEqual(sorted(each.grid[0] for each in log.kernels), [1, 2])
        self.assertEqual([each.pid for each in log.kernels], log.pids)

    def test_python_can_start_and_stop_the_runtime_twice(self):
        script = """import ctypes
hsa = ctypes.CDLL("libhsa-runtime64.so.1")
print([call() for call in (hsa.hsa_init, hsa.hsa_shut_down) * 2])"""
        done = self.run_on_gpu(sys.executable, "-Sc", script)
        self.assertEqual((done.stdout, done.log.alive("queues")), ("[0, 0, 0, 0]\n", 0))


class Refusals(Case):
    def test_an_unknown_request_is_named(self):
        self.assertEqual(self.play("asks_the_unknown", status=-signal.SIGABRT).stderr,
                         "null GPU: request 0x7e to /dev/kfd is unknown; see <linux/kfd_ioctl.h>\n")


class Script(unittest.TestCase):
    def launch(self, *words, **variables):
        return subprocess.run([null_gpu.SCRIPT, *words], capture_output=True, text=True,
                              env=environment(**variables))

    def test_the_command_keeps_its_words_and_its_status(self):
        done = self.launch("sh", "-c", 'printf "<%s>" "$@"; exit 7', "-", "a b", "--fast", "")
        self.assertEqual((done.returncode, done.stdout), (7, "<a b><--fast><>"))

    def test_it_builds_the_mock_by_itself(self):
        done = self.launch("--gpus=2", "cat", "/sys/class/kfd/kfd/topology/nodes/2/gpu_id",
                           NULL_GPU_LIBRARY="")
        self.assertEqual((done.stdout, done.stderr), ("1002\n", ""))

    def test_mistakes_are_named(self):
        for words, status, message in [
                (["--time=scale=5", "true"], 2, "'5' is not a time"),
                (["--runtime=0.0", "true"], 2, "there is no runtime in"),
                (["--fast"], 2, "no command was given"),
                (["./none"], 127, "cannot run ./none: No such file")]:
            with self.subTest(words):
                done = self.launch(*words)
                self.assertEqual(done.returncode, status)
                self.assertIn(message, done.stderr)
