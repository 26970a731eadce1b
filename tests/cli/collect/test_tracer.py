"""The injected library on a real runtime, judged by its files alone."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import records

BUILD = Path(os.environ["WAVEPROF"]).resolve().parent
TRACER = BUILD / "libwaveprof-opencl.so"
SCENARIOS, SPY, FULL_DISK = (BUILD / "tests/cli/opencl" / name for name in (
    "opencl-scenarios", "libopencl-spy.so", "libfull-disk.so"))
# Another build of PoCL can be named here. Its loader is then found through LD_LIBRARY_PATH.
POCL = Path(os.environ.get("WAVEPROF_TEST_ICD", "/etc/OpenCL/vendors/pocl.icd"))
SYSTEM_PYTHON = "/usr/bin/python3"
WAYS = ("layer", "preload", "both")
LONG_NAME = "a_long_name_" * 16
SETUP_CALLS = Counter(("clCreateContext", "clCreateCommandQueue", "clCreateProgramWithSource",
                       "clBuildProgram", "clCreateBuffer", "clCreateKernel"))
shared = SimpleNamespace()


def setUpModule():
    if not (POCL.exists() and SCENARIOS.exists()):
        raise unittest.SkipTest("needs PoCL and an OpenCL loader")
    shared.scratch = tempfile.TemporaryDirectory()
    shared.root = Path(shared.scratch.name)
    (shared.root / "vendors").mkdir()
    shutil.copy(POCL, shared.root / "vendors")
    shared.has_layers = "events" in run(SCENARIOS, "launches", 1, way=None, spy="").output


def tearDownModule():
    shared.scratch.cleanup()


def environment(directory, way, spy=None, preload=(), **more):
    if way == "layer" or spy:
        require_layers()
    layers = [SPY] * (spy is not None) + [TRACER] * (way in ("layer", "both"))
    preloads = [*preload] + [TRACER] * (way in ("preload", "both"))
    settings = dict(os.environ, WAVEPROF_TRACE_DIRECTORY=directory,
                    OPENCL_LAYERS=":".join(map(str, layers)) or None,
                    LD_PRELOAD=":".join(map(str, preloads)) or None,
                    OCL_ICD_VENDORS=shared.root / "vendors", POCL_CACHE_DIR=shared.root / "pocl",
                    XDG_CACHE_HOME=shared.root / "cache", SPY_ACTS_AS=spy)
    return {key: str(value) for key, value in {**settings, **more}.items() if value is not None}


def require_layers():
    if not shared.has_layers:
        raise unittest.SkipTest("this loader knows no layers")


def run(*words, way="both", status=0, **options):
    directory = Path(tempfile.mkdtemp(dir=shared.root))
    done = subprocess.run(list(map(str, words)), env=environment(directory, way, **options),
                          capture_output=True, text=True, timeout=200, cwd=shared.root)
    if done.returncode == 77:
        raise unittest.SkipTest("the runtime lacks the extension")
    if done.returncode != status:
        raise AssertionError(f"{words} ended with {done.returncode}:\n{done.stderr}")
    return SimpleNamespace(output=done.stdout, errors=done.stderr, directory=directory,
                           files=sorted(path.name for path in directory.iterdir()),
                           traces=records.read_directory(directory))


def traced(*words, **options):
    (trace,) = run(SCENARIOS, *words, **options).traces
    return trace


def printed(result, key):
    return [int(line.split()[1]) for line in result.output.splitlines() if line.startswith(key)]


def growth(result, key):
    before, after = printed(result, key)
    return after - before


def in_order(commands):
    return sorted(commands, key=lambda command: command.number)


def moved(trace):
    return [(transfer.kind, transfer.bytes) for transfer in in_order(trace.transfers)]


def allocated(trace):
    return [(call.name, call.bytes) for call in trace.calls if call.bytes]


class Recording(unittest.TestCase):
    def assert_whole(self, trace):
        self.assertEqual((trace.exited, trace.spare, trace.losses), (True, 0, {}))
        commands = in_order(trace.kernels + trace.transfers)
        calls = sorted((call for call in trace.calls if call.command), key=lambda c: c.command)
        self.assertEqual([command.number for command in commands], list(range(1, len(calls) + 1)))
        for command, call in zip(commands, calls):
            self.assertEqual((command.called_ns, command.returned_ns), (call.start_ns, call.end_ns))
            self.assertTrue(0 < command.queued_ns <= command.start_ns <= command.end_ns, command)

    def test_kernels_and_calls_are_recorded_once_by_every_way_in(self):
        for way in WAYS:
            with self.subTest(way):
                trace = traced("kernels", LONG_NAME, way=way)
                self.assert_whole(trace)
                self.assertEqual(
                    [(k.name, k.grid, k.group, k.local_bytes) for k in in_order(trace.kernels)],
                    [("add", (64, 1, 1), (0, 0, 0), 0)] * 3 + [
                        ("idle", (8, 6, 4), (4, 3, 2), 0), (LONG_NAME, (1, 1, 1), (1, 1, 1), 0),
                        ("share", (2, 2, 1), (1, 1, 1), 1024),
                        ("share", (2, 2, 1), (1, 1, 1), 2048)])
                self.assertLess(trace.kernels[0].private_bytes, 1 << 20)
                self.assertEqual(trace.call_counts(), SETUP_CALLS + Counter(
                    clCreateKernel=3, clEnqueueNDRangeKernel=7, clEnqueueTask=1, clFlush=1,
                    clEnqueueMarkerWithWaitList=1, clEnqueueBarrierWithWaitList=1, clFinish=1,
                    clEnqueueReadBuffer=1))
                self.assertEqual([(c.status, c.command) for c in trace.calls if c.status],
                                 [(-53, 0)])
                self.assertEqual([call.name for call in trace.calls if call.blocks],
                                 ["clFinish", "clEnqueueReadBuffer"])

    def test_the_header_and_the_clock(self):
        before = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
        trace = traced("launches", 1)
        times = [before, *(ns for call in trace.calls for ns in (call.start_ns, call.end_ns)),
                 time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)]
        self.assertEqual(times, sorted(times))
        self.assertEqual((trace.path.name, trace.parent, trace.host),
                         (f"{trace.process}.wpr", os.getpid(), os.uname().nodename[:63]))
        self.assertEqual({call.thread for call in trace.calls}, {trace.process})

    def test_buffers(self):
        for way in WAYS:
            with self.subTest(way):
                trace = traced("transfers", way=way)
                self.assert_whole(trace)
                self.assertEqual(moved(trace), [
                    ("write", 100), ("fill", 1000), ("copy", 50), ("read", 20), ("write", 24),
                    ("copy", 30), ("read", 36), ("map", 128), ("map", 64), ("unmap", 128),
                    ("unmap", 64), ("other", 1256)])
                self.assertEqual(allocated(trace),
                                 [("clCreateBuffer", 256), ("clCreateBuffer", 1000)])
                self.assertEqual([c.blocks for c in trace.calls if c.name == "clEnqueueMapBuffer"],
                                 [True, False])
                self.assertEqual([call.name for call in trace.calls[-2:]],
                                 ["clCreateSubBuffer", "clReleaseMemObject"])

    def test_images(self):
        trace = traced("images")
        self.assert_whole(trace)
        self.assertEqual(moved(trace), [("fill", 256), ("write", 8), ("copy", 16), ("copy", 24),
                                        ("copy", 32), ("read", 40), ("map", 48), ("unmap", 48)])
        self.assertEqual(allocated(trace)[1:], [("clCreateImage", 256), ("clCreateImage2D", 512)])

    def test_shared_memory(self):
        trace = traced("shared_memory")
        self.assertEqual(moved(trace),
                         [("fill", 4096), ("other", 100), ("map", 200), ("unmap", 200)])
        self.assertEqual(allocated(trace)[1:], [("clSVMAlloc", 4096)])
        self.assertEqual(trace.calls[-1].name, "clSVMFree")

    def test_builds_and_work_from_their_callbacks(self):
        trace = traced("builds")
        self.assertEqual(trace.call_counts() - SETUP_CALLS, Counter((
            "clCreateProgramWithSource", "clCompileProgram", "clLinkProgram", "clCreateKernel",
            "clCreateKernelsInProgram", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer")))
        self.assertEqual([call.status for call in trace.calls if call.status], [-46])

    def test_threads_on_shared_and_out_of_order_queues(self):
        for way in WAYS:
            with self.subTest(way):
                trace = traced("threads", way=way)
                self.assert_whole(trace)
                self.assertEqual(Counter(kernel.queue for kernel in trace.kernels),
                                 {0: 1500, **dict.fromkeys(range(1, 7), 250)})
                self.assertEqual(len({call.thread for call in trace.calls}), 7)

    def test_devices_have_their_place_and_a_part_counts_as_its_root(self):
        trace = traced("devices", POCL_DEVICES="pthread pthread")
        self.assertEqual([device["index"] for device in trace.devices], ["1", "0"])
        self.assertEqual([(kernel.device, kernel.queue) for kernel in in_order(trace.kernels)],
                         [(0, 0)] + [(1, 1)] * 2 + [(0, 2)] * 3)
        self.assertEqual(" ".join(trace.devices[0]),
                         "index name vendor vendor_id type platform driver version compute_units "
                         "clock_mhz global_memory local_memory unified_memory")
        self.assertEqual([trace.devices[0][key] for key in ("type", "platform", "unified_memory")],
                         ["cpu", "Portable Computing Language", "1"])

    def test_what_an_amd_device_adds(self):
        (device,) = traced("launches", 1, spy="amd").devices
        self.assertEqual([device[key] for key in ("board", "wave_size", "pci")],
                         ["Radeon", "32", "0000:c3:00.1"])

    def test_the_runtimes_own_calls_are_left_out(self):
        for way in WAYS:
            with self.subTest(way):
                counts = traced("transfers", way=way, spy="nested").call_counts()
                self.assertEqual((counts["clFinish"], counts["clFlush"]), (1, 0))

    def test_more_names_than_are_remembered(self):
        trace = traced("launches", 9000, spy="prolific")
        self.assertEqual([kernel.name for kernel in in_order(trace.kernels)],
                         [f"kernel_{number}" for number in range(1, 9001)])

    def test_a_layer_named_twice_records_once(self):
        self.assertEqual(len(traced("launches", 3, OPENCL_LAYERS=f"{TRACER}:{TRACER}").kernels), 3)

    def test_work_in_exit_handlers(self):
        trace = traced("late_work")
        self.assert_whole(trace)
        self.assertEqual(len(trace.kernels), 3)


class Endings(unittest.TestCase):
    def test_every_way_to_die_keeps_what_had_completed(self):
        for how, status in (("abort", -signal.SIGABRT), ("fault", -signal.SIGSEGV), ("_exit", 3),
                            ("kill", -signal.SIGKILL), ("exit", 3)):
            with self.subTest(how):
                trace = traced("ending", "finish", how, status=status)
                self.assertEqual((len(trace.kernels), trace.exited), (50, how == "exit"))
                self.assertLess(trace.path.stat().st_size, 64 << 10)

    def test_every_way_to_learn_of_completion_comes_after_the_records(self):
        for learning in ("wait", "read", "status", "times", "callback"):
            for way in ("preload", "both"):
                with self.subTest(learning=learning, way=way):
                    trace = traced("ending", learning, "kill", way=way, status=-signal.SIGKILL)
                    self.assertEqual(len(trace.kernels), 50)

    def test_commands_are_recorded_while_the_program_does_not_look(self):
        for manner in ("sleep", "rest"):
            with self.subTest(manner), tempfile.TemporaryDirectory() as directory:
                with subprocess.Popen([SCENARIOS, "ending", manner, "kill"], stdin=subprocess.PIPE,
                                      env=environment(directory, "both")) as program:
                    path, deadline = Path(directory, f"{program.pid}.wpr"), time.monotonic() + 60
                    while not (path.exists() and path.stat().st_size
                               and len(records.Trace(path).kernels) == 50):
                        self.assertLess(time.monotonic(), deadline)
                        time.sleep(0.02)
                self.assertEqual(program.returncode, -signal.SIGKILL)

    def test_a_command_that_overtook_another(self):
        trace = traced("overtaking", status=-signal.SIGKILL)
        self.assertEqual([kernel.number for kernel in trace.kernels], [2])

    def test_commands_that_never_run_do_not_hold_up_the_exit(self):
        trace = traced("stuck")
        self.assertEqual((len(trace.kernels), trace.losses, trace.exited),
                         (2, {"unfinished": 3}, True))

    def test_a_failed_command_is_a_loss(self):
        trace = traced("failed", status=-signal.SIGKILL)
        self.assertEqual((len(trace.kernels), trace.losses), (2, {"no times": 1}))

    def test_a_queue_that_cannot_be_profiled_still_works(self):
        trace = traced("launches", 4, spy="untimed")
        self.assertEqual((trace.kernels, trace.losses), ([], {"no times": 5}))


class Invisibility(unittest.TestCase):
    def test_the_program_sees_what_it_sees_without_the_tracer(self):
        def seen(result):
            return result.output.partition("events")[0], result.errors

        for spy in (None, "amd"):
            for way in WAYS:
                with self.subTest(way=way, spy=spy):
                    bare = run(SCENARIOS, "appearances", way=None, spy=spy)
                    result = run(SCENARIOS, "appearances", way=way, spy=spy)
                    self.assertEqual(seen(result), seen(bare))
                    (trace,) = result.traces
                    self.assertEqual(len(trace.kernels), bare.output.count("made 0") + 2)
                    if spy:
                        self.assertIn("clCreateCommandQueueWithPropertiesKHR", trace.names)

    def test_a_queue_is_not_taken_for_an_earlier_one_with_its_handle(self):
        self.assertEqual([kernel.queue for kernel in traced("reused_queues").kernels], [0])

    def test_every_reference_to_an_event_is_given_back(self):
        require_layers()
        result = run(SCENARIOS, "threads", spy="")
        self.assertEqual((printed(result, "events"), printed(result, "references")), ([3001], [0]))

    def test_memory_does_not_grow_with_kernels_and_queues(self):
        bare, result = (run(SCENARIOS, "churn", 30_000, way=way) for way in (None, "both"))
        self.assertLess(growth(result, "heap") - growth(bare, "heap"), 200_000)
        self.assertLess(growth(result, "resident") - growth(bare, "resident"), 2_500_000)
        self.assertEqual([(k.name, k.queue) for k in in_order(result.traces[0].kernels)],
                         [("idle" if i % 2 else "add", i + 1) for i in range(30_000)])

    def test_without_the_variable_it_is_inert(self):
        result = run(SCENARIOS, "launches", 2, spy="", WAVEPROF_TRACE_DIRECTORY=None)
        self.assertEqual((result.files, sum(printed(result, "events"))), ([], 0))

    def test_a_missing_directory_does_no_harm(self):
        result = run(SCENARIOS, "launches", 2, WAVEPROF_TRACE_DIRECTORY=shared.root / "absent")
        self.assertEqual((result.output, result.errors), ("", ""))

    def test_a_program_without_opencl_only_leaves_the_mark(self):
        self.assertEqual(run("sh", "-c", "env >/dev/null; exit 5", status=5).files, [".loaded"])

    def test_probing_for_opencl_where_there_is_no_loader(self):
        result = run(sys.executable, "-c", """if True:
            import ctypes
            everything = ctypes.CDLL(None)
            print(hasattr(everything, "clGetPlatformIDs"), everything.clFinish(None))""")
        self.assertEqual((result.output, result.files), ("False -59\n", [".loaded"]))


class Processes(unittest.TestCase):
    OPENS_THE_LOADER = """if True:
        import ctypes
        count = ctypes.c_uint()
        ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))"""

    def test_a_forked_child_has_its_own_file_or_none(self):
        result = run(SCENARIOS, "forks", POCL_DEVICES="basic")
        child, parent = sorted(result.traces, key=lambda trace: len(trace.kernels))
        self.assertEqual((len(parent.kernels), len(child.kernels)), (102, 5))
        self.assertEqual((child.parent, child.devices), (parent.process, parent.devices))
        self.assertEqual({call.thread for call in child.calls}, {child.process})
        self.assertEqual(child.call_counts(), dict(clEnqueueNDRangeKernel=5, clEnqueueReadBuffer=1))

    def test_exec_starts_a_second_file(self):
        second, first = run(SCENARIOS, "execs").traces
        self.assertEqual([(t.path.name, len(t.kernels), t.exited) for t in (first, second)],
                         [(f"{first.process}.wpr", 2, False), (f"{first.process}-2.wpr", 3, True)])

    def test_closing_every_descriptor(self):
        trace = traced("closes_descriptors", shared.root / "own")
        self.assertEqual((len(trace.kernels), trace.losses), (2001, {}))

    def test_a_limit_on_file_size(self):
        for limit in (0, 100_001):
            with self.subTest(limit):
                trace = traced("limited", limit)
                self.assertEqual((trace.losses, trace.spare), ({"no space": 1}, 0))
                self.assertGreater(trace.path.stat().st_size, limit - 200)

    def test_a_full_disk(self):
        for room, launches in (0, 2000), (50_000, 2000), (4_500_000, 30_000):
            with self.subTest(room):
                trace = traced("launches", launches, preload=[FULL_DISK], DISK_BYTES=room)
                self.assertEqual(trace.losses, {"no space": 1})
                self.assertAlmostEqual(trace.path.stat().st_size, room, delta=200)

    def test_calls_that_go_past_the_preload_are_reported(self):
        (trace,) = run(sys.executable, "-c", self.OPENS_THE_LOADER, way="preload").traces
        self.assertEqual(trace.losses, {"bypassed": 1})

    def test_the_layer_sees_those_calls(self):
        (trace,) = run(sys.executable, "-c", self.OPENS_THE_LOADER, way="layer").traces
        self.assertEqual((trace.losses, trace.exited), ({}, True))


class CommandBuffers(unittest.TestCase):
    def test_each_replay_is_one_kernel(self):
        for way in WAYS:
            with self.subTest(way):
                trace = traced("replays", LONG_NAME, way=way)
                self.assertEqual(trace.kernel_counts(),
                                 {"command buffer: add, idle": 3, "command buffer: idle, ...": 1})
                self.assertEqual({(k.replay, k.grid) for k in trace.kernels}, {(True, (0, 0, 0))})
                self.assertEqual([c.command for c in trace.calls if "CommandBuffer" in c.name],
                                 [1, 2, 3, 4])

    def test_a_replay_spans_its_kernels(self):
        *launches, replay = in_order(traced("slow_replay").kernels)
        self.assertLessEqual(launches[-1].end_ns, replay.start_ns)
        # Its end alone is some 10,000 times shorter, which no load on the machine makes up for.
        self.assertGreater(replay.end_ns - replay.start_ns,
                           min(launch.end_ns - launch.start_ns for launch in launches) / 100)

    def test_an_unknown_revision_is_timed_but_not_named(self):
        result = run(SCENARIOS, "replays", LONG_NAME, spy="future")
        self.assertEqual(result.traces[0].kernel_counts(), {"command buffer": 4})
        self.assertEqual(printed(result, "references"), [0])

    def test_recording_leaks_no_event_and_no_memory(self):
        require_layers()
        bare, result = (run(SCENARIOS, "recordings", 100_000, way=way, spy="")
                        for way in (None, "both"))
        self.assertEqual((printed(result, "events"), printed(result, "references")), ([0], [0]))
        self.assertLess(growth(result, "heap") - growth(bare, "heap"), 100_000)  # a byte a cycle
        (trace,) = result.traces
        self.assertEqual((trace.kernels, trace.call_counts()), ([], SETUP_CALLS))


class OtherPeoplesPrograms(unittest.TestCase):
    @unittest.skipUnless(shutil.which("clpeak"), "needs clpeak")
    def test_clpeak(self):
        (trace,) = run("clpeak", "--kernel-latency").traces
        self.assertEqual((len(trace.kernels), trace.losses), (20_002, {}))

    @unittest.skipUnless(shutil.which("clblast_test_xaxpy"), "needs CLBlast's tests")
    def test_clblast(self):
        result = run("clblast_test_xaxpy")
        self.assertRegex(result.output, r"\b0 test\(s\) failed")
        self.assertEqual([(len(t.kernels), t.losses) for t in result.traces], [(144, {})])

    def test_pyopencl(self):
        if not shutil.which(SYSTEM_PYTHON) or subprocess.run(
                [SYSTEM_PYTHON, "-c", "import pyopencl"], capture_output=True).returncode:
            self.skipTest("needs pyopencl")
        script = """if True:
            import numpy, pyopencl as cl
            context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
            queue = cl.CommandQueue(context)
            twice = cl.Program(context, "kernel void twice(global int *a) { *a *= 2; }").build()
            value, buffer = numpy.ones(1, numpy.int32), cl.Buffer(context, 0, 4)
            cl.enqueue_copy(queue, buffer, value)
            for _ in range(5):
                twice.twice(queue, (1,), None, buffer)
            cl.enqueue_copy(queue, value, buffer)
            print(value[0], queue.properties)"""
        for way in WAYS:
            with self.subTest(way):
                result = run(SYSTEM_PYTHON, "-c", script, way=way)
                (trace,) = result.traces
                self.assertEqual((result.output, trace.kernel_counts(), moved(trace)),
                                 ("32 0\n", {"twice": 5}, [("write", 4), ("read", 4)]))
