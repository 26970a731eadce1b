"""The HIP tracer's timing of dispatches, held to the null GPU's log."""

import os
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import null_gpu
from preloading import HIP_LIBRARY, run_traced, tracing

TIMES = {"slow": "3ms", "": "2us"}
FOREVER = 2**62


def plain_hsa():
    null_gpu.DEBIAN.require()
    return (null_gpu.built("queues/plain_hsa.c", "cc", "-O1", "-pthread", "-lhsa-runtime64"),
            null_gpu.built("queues/kernels.cl", "clang-15", "--target=amdgcn-amd-amdhsa",
                           "-mcpu=gfx90a", "-nogpulib"))


def shape(name, grid, group):
    """The null GPU logs the sizes of unused dimensions as the packet has them, which may be 0."""
    return name, tuple(size or 1 for size in grid), tuple(size or 1 for size in group)


class Traced(null_gpu.Case):
    def trace(self, *command, times=TIMES, **how):
        return run_traced(self, *command, times=times, **how)

    def assert_as_logged(self, done, count, losses=None):
        """Each kernel must differ from those of its queue, or run after the same ones."""
        def key(kernel, group):
            return shape(kernel.name, kernel.grid, group), kernel.start_ns

        ours = sorted((kernel for trace in done.traces for kernel in trace.kernels
                       if not kernel.name.startswith("__amd_rocclr_")),
                      key=lambda kernel: key(kernel, kernel.group))
        logged = sorted(done.log.kernels, key=lambda kernel: key(kernel, kernel.workgroup))
        self.assertEqual((len(ours), len(logged)), (count, count))
        self.assertEqual(dict(done.trace.losses), losses or {})
        for kernel, truth in zip(ours, logged):
            self.assertEqual(
                (key(kernel, kernel.group)[0], kernel.lds_bytes, kernel.scratch_bytes),
                (key(truth, truth.workgroup)[0], truth.lds, truth.scratch))
            # The runtime's own conversion is this good, however busy the machine is.
            self.assertAlmostEqual(kernel.end_ns - kernel.start_ns, truth.ns,
                                   delta=500 + truth.ns / 1000)
            self.assertAlmostEqual(kernel.start_ns, truth.start_ns, delta=20_000)
        return list(zip(ours, logged))


@null_gpu.on_each_runtime
class PlainHsa(Traced):
    def scenario(self, name, env=None, **how):
        """Only the runtime loads the tracer."""
        return self.trace(*plain_hsa(), name, env={"LD_PRELOAD": "", **(env or {})}, **how)

    def assert_own_ticks(self, done, count):
        ticks = {kernel.grid[0]: [kernel.start_tick, kernel.end_tick]
                 for kernel in done.log.kernels}
        printed = [list(map(int, line.split())) for line in done.stdout.splitlines()]
        self.assertEqual(len(printed), count)
        self.assertEqual(printed, [[serial, *ticks[serial]] for serial, _, _ in printed])

    def assert_in_order(self, done):
        serials = [kernel.grid[0] for kernel in done.log.kernels]
        self.assertEqual(serials, sorted(serials))

    def test_a_program_keeps_its_signal_and_the_times_in_it(self):
        done = self.scenario("own_signals")
        self.assert_as_logged(done, 120)
        self.assert_own_ticks(done, 120)
        self.assertEqual({(kernel.call, kernel.stream) for kernel in done.trace.kernels},
                         {(0, None)})

    def test_each_packet_that_one_signal_counts_has_its_own_times(self):
        done = self.scenario("counting_signals")
        self.assert_as_logged(done, 30)
        self.assert_own_ticks(done, 1)

    def test_threads_that_overfill_one_queue(self):
        self.assert_as_logged(self.scenario("many_producers", times={"": "50us"}), 2000)

    def test_batches_that_overfill_a_queue_stay_in_order(self):
        done = self.scenario("batches", times={"": "50us"})
        self.assert_as_logged(done, 820)
        self.assert_in_order(done)

    def test_a_ring_can_be_filled_before_its_first_packet_may_run(self):
        done = self.scenario("ring_full_behind_a_gate", times={"": "50us"})
        self.assert_as_logged(done, 564)
        self.assert_in_order(done)

    def test_a_kernel_without_the_barrier_bit_ends_before_the_one_that_it_overlaps(self):
        beside, after, slow = (truth for _, truth in
                               self.assert_as_logged(self.scenario("overlap"), 3))
        self.assertEqual([beside.start_ns, after.start_ns], [slow.start_ns, slow.end_ns + 4000])

    def test_masked_urgent_and_cooperative_queues(self):
        done = self.scenario("kinds_of_queues")
        self.assertEqual([ours.queue for ours, _ in self.assert_as_logged(done, 5)],
                         [0, 1, 2, 2, 2])

    def test_what_a_destroyed_queue_never_ran_is_lost(self):
        self.assert_as_logged(self.scenario("destroyed_queue"), 2, {"no times": 3})

    def test_exit_does_not_wait_for_ever(self):
        done = self.scenario("exit_while_stuck")
        self.assert_as_logged(done, 1, {"unfinished": 3})
        self.assertTrue(done.trace.exited)

    def test_a_runtime_starts_three_times_and_leaves_no_thread(self):
        done = self.scenario("restarts")
        self.assert_as_logged(done, 9)
        self.assertEqual((len(done.trace.devices), done.stderr), (1, ""))

    def test_a_child_that_exits_neither_waits_nor_writes(self):
        done = self.scenario("child_exits")
        self.assert_as_logged(done, 4)
        self.assertEqual(len(done.traces), 1)

    def test_a_gpu_without_its_device_file_still_counts(self):
        hide = 'cp -a "$NULL_GPU_ROOT" "$0/root"; rm "$0/root/dev/dri/renderD128"; '
        with tempfile.TemporaryDirectory() as folder:
            done = self.trace("sh", "-ec", hide + 'NULL_GPU_ROOT="$0/root" exec "$@"', folder,
                              *plain_hsa(), "one_kernel", options=["--gpus", 2])
        (_, truth), = self.assert_as_logged(done, 1)
        self.assertEqual((truth.gpu, [device["index"] for device in done.trace.devices]),
                         (1, ["1"]))

    def test_code_that_is_loaded_as_by_openmp_is_kept(self):
        trace = self.scenario("one_kernel", env={"DESERIALISE": 1}).trace
        self.assertEqual(trace.code_objects[trace.kernels[0].symbol.code]["bytes"],
                         str(plain_hsa()[1].stat().st_size))

    def test_errno_stays(self):
        self.assert_as_logged(self.scenario("kept_errno"), 500)

    def test_the_threads_take_no_signals_and_sleep_while_the_program_idles(self):
        done = self.scenario("idling")
        blockable = set(range(1, 32)) - {signal.SIGKILL, signal.SIGSTOP}
        self.assertEqual(done.stdout, f"2 {sum(1 << number - 1 for number in blockable)}\n")
        self.assert_as_logged(done, 3)

    def test_a_signals_handler_finds_the_records_written(self):
        self.assert_as_logged(self.scenario("killed_in_handler", status=-signal.SIGKILL), 500)

    def test_outside_the_window_packets_pass_untouched(self):
        for window in "1:2", f"{FOREVER}:{FOREVER + 1}":
            done = self.scenario("one_kernel", env={"WAVEPROF_TRACE_WINDOW": window})
            self.assertEqual([kernel.has_signal for kernel in done.log.kernels], [False])
            self.assertEqual(done.trace.kernels, [])
        window = f"{time.time_ns()}:{FOREVER}"
        self.assert_as_logged(self.scenario("one_kernel", env={"WAVEPROF_TRACE_WINDOW": window}), 1)

    def test_a_full_queue_outside_the_window(self):
        done = self.scenario("batches", times={"": "50us"}, env={"WAVEPROF_TRACE_WINDOW": "1:2"})
        self.assertEqual((len(done.log.kernels), done.trace.kernels), (820, []))
        self.assert_in_order(done)

    def test_the_tracer_named_twice_records_once(self):
        self.assert_as_logged(
            self.scenario("one_kernel", env={"HSA_TOOLS_LIB": f"{HIP_LIBRARY} {HIP_LIBRARY}"}), 1)

    def test_another_tool_before_or_after(self):
        folder = (self.runtime.prefix or Path("/usr")) / "include/hsa"
        tool = null_gpu.built("queues/other_tool.cpp", "g++", "-shared", "-fPIC", f"-I{folder}")
        for tools in f"{tool} {HIP_LIBRARY}", f"{HIP_LIBRARY} {tool}":
            for kind, seen in ("intercepts", "queue\ndispatch\n"), ("passes", "queue\n"):
                with self.subTest(tools=tools, kind=kind):
                    done = self.scenario("one_kernel",
                                         env={"HSA_TOOLS_LIB": tools, "OTHER_TOOL": kind})
                    self.assert_as_logged(done, 1)
                    self.assertEqual(done.stdout, seen)


@null_gpu.on_each_runtime
class Hip(Traced):
    def scenario(self, *words, **how):
        return self.trace(self.program("queues/dispatches.hip"), *words, **how)

    def assert_on_logged_gpus(self, done, count):
        pairs = self.assert_as_logged(done, count)
        self.assertEqual([int(done.trace.devices[ours.device]["index"]) for ours, _ in pairs],
                         [truth.gpu for _, truth in pairs])
        return Counter(truth.gpu for _, truth in pairs)

    def test_sizes_lds_and_scratch_on_all_kinds_of_streams(self):
        done = self.scenario("shapes")
        self.assert_as_logged(done, 7)
        roomy, = (kernel for kernel in done.trace.kernels if kernel.name == "roomy")
        self.assertEqual((roomy.grid, roomy.group, roomy.lds_bytes),
                         ((40, 24, 14), (8, 4, 2), 5120))
        self.assertGreaterEqual(roomy.scratch_bytes, 400)

    def test_the_programs_events_keep_their_times(self):
        done = self.scenario("events")
        self.assert_as_logged(done, 100)
        # HIP measures from a marker before the kernel, so only the least time is certain.
        self.assertEqual([2.99 < float(ms) < 60_000 for ms in done.stdout.split()], [True] * 4)

    def test_threads_on_two_gpus_keep_their_calls(self):
        done = self.scenario("threads", 200, options=["--gpus", 2])
        self.assertEqual(self.assert_on_logged_gpus(done, 2400), {0: 1200, 1: 1200})
        calls = {call.command: call for call in done.trace.calls}
        self.assertEqual(len({kernel.call for kernel in done.trace.kernels}), 2400)
        self.assertEqual(len({(kernel.grid[0] // 1000, calls[kernel.call].thread, kernel.stream)
                              for kernel in done.trace.kernels}), 12)

    def test_a_device_keeps_the_drivers_number(self):
        done = self.scenario("far_ahead", options=["--gpus", 3],
                             env={"ROCR_VISIBLE_DEVICES": "1,2", "HIP_VISIBLE_DEVICES": "1"})
        self.assertEqual(self.assert_on_logged_gpus(done, 1), {2: 1})

    def test_no_call_is_lost_when_replays_fill_the_ring(self):
        done = self.scenario("replays", 16, times={"": "12us"}, env={"ROC_AQL_QUEUE_SIZE": 2048})
        self.assert_as_logged(done, 16 * 600)
        self.assertEqual(Counter(kernel.call for kernel in done.trace.kernels), {
            call.command: 600 for call in done.trace.calls if call.name == "hipGraphLaunch"})

    def test_what_fits_behind_a_gate_without_the_tracer_fits_with_it(self):
        for name, count in ("gated_kernels", 250), ("gated_events", 100):
            with self.subTest(name):
                done = self.scenario(name, count, env={"ROC_AQL_QUEUE_SIZE": 256})
                self.assert_as_logged(done, count + 1)

    def test_memory_does_not_grow_with_the_launches(self):
        """It may grow until the ring and the records that wait for the file are at their most."""
        with tempfile.TemporaryDirectory() as directory:
            done = subprocess.run(
                null_gpu.command_line(self.program("queues/dispatches.hip"), "long_run", 200_000,
                                      runtime=self.runtime, options=["--fast"]),
                env={**os.environ, **tracing(directory)}, capture_output=True, text=True,
                check=True, timeout=300)
            self.assertGreater(sum(path.stat().st_size for path in Path(directory).glob("*.wpr")),
                               200_000 * 64)
        first_kib, *_, last_kib = map(int, done.stdout.split())
        self.assertLess(last_kib - first_kib, 20 * 1024)

    def test_what_a_killed_program_saw_complete_is_there(self):
        for name in "killed_after_a_wait", "killed_after_a_query":
            with self.subTest(name):
                done = self.scenario(name, 300, status=-signal.SIGKILL)
                self.assert_as_logged(done, 300)
                self.assertFalse(done.trace.exited)

    def test_exit_keeps_its_status_and_the_last_kernels(self):
        self.assert_as_logged(self.scenario("exit_without_waiting", 300, status=7), 300)

    def test_an_exit_handler_may_launch(self):
        self.assert_as_logged(self.scenario("launches_at_exit", 3), 6)

    def test_children_leave_the_trace_alone(self):
        done = self.scenario("forks", 50, times={"": "100us"})
        self.assert_as_logged(done, 500)
        self.assertEqual(len(done.traces), 1)

    def test_exec_starts_another_file(self):
        done = self.scenario("runs_itself", 3)
        self.assertEqual(sorted((len(trace.kernels), trace.exited) for trace in done.traces),
                         [(2, True), (3, False)])
