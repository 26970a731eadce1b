"""HIP's calls, streams, allocations and graphs, held to what calls.hip says that it did."""

import json
import sys
import tempfile
import unittest
from collections import Counter, defaultdict
from types import SimpleNamespace

import null_gpu
import records
from preloading import tracing

OUT_OF_MEMORY = 2
WARM_TURNS = 20  # before calls.hip measures its cycles


def numbered(trace):
    """Whether a loop polls long enough for a record, which has no number, depends on timing."""
    return [call for call in trace.calls if call.command]


class Case(null_gpu.Case):
    @classmethod
    def run_scenario(cls, *arguments, traced=True, env=None, reads=True, **how):
        with tempfile.TemporaryDirectory() as directory:
            done = cls.run_on_gpu(cls.program("calls.hip"), *arguments, **how,
                                  env={**(tracing(directory) if traced else {}), **(env or {})})
            (done.trace,) = records.read_directory(directory) if traced and reads else [None]
        lines = [SimpleNamespace(**json.loads(line)) for line in done.stdout.splitlines()]
        done.told = [line for line in lines if hasattr(line, "name")]
        done.facts = {line.fact: line.value for line in lines if hasattr(line, "fact")}
        return done

    def pairs(self, done):
        """Each call that the program told of, and its record."""
        told = sorted(done.told, key=lambda call: call.before)
        recorded = sorted(numbered(done.trace), key=lambda call: call.start_ns)
        self.assertEqual([(call.name, call.thread, call.status) for call in recorded],
                         [(call.name, call.thread, call.status) for call in told])
        return list(zip(told, recorded))


def tag(kernel):
    return kernel.grid[0] // 64


def tagged(trace):
    return [kernel for kernel in trace.kernels if "tagged" in kernel.name]


@null_gpu.on_each_runtime
class Calls(Case):
    @classmethod
    def setUpClass(cls):
        cls.done = cls.run_scenario("calls")

    def test_each_call_lies_within_the_programs_own_readings_and_noise_is_left_out(self):
        for told, call in self.pairs(self.done):
            self.assertTrue(told.before <= call.start_ns <= call.end_ns <= told.after, call)
        self.assertEqual([call.status for call in self.done.trace.calls
                          if call.name == "hipMalloc"], [0, OUT_OF_MEMORY])

    def test_each_kernel_has_the_number_of_its_call(self):
        self.assertEqual({tag(kernel): kernel.call for kernel in tagged(self.done.trace)},
                         {told.tag: call.command for told, call in self.pairs(self.done)
                          if told.tag})
        self.assertEqual(sorted(map(tag, tagged(self.done.log))), [1, 2, 3, 4, 5, 7, 8])
        numbers = [call.command for call in numbered(self.done.trace)]
        self.assertEqual(len(set(numbers)), len(numbers))

    def test_a_call_says_what_it_moves_and_whether_it_waits(self):
        calls = numbered(self.done.trace)
        self.assertEqual({call.name: call.bytes for call in calls if call.bytes},
                         dict(hipMemcpy=64, hipMemcpyAsync=200, hipMemsetD32Async=64,
                              hipMemcpy2D=96))
        self.assertEqual({call.name for call in calls if call.blocks},
                         {"hipMemcpy", "hipMemcpy2D", "hipEventSynchronize", "hipStreamSynchronize",
                          "hipDeviceSynchronize"})

    def test_the_program_sees_what_it_would_without_the_tracer(self):
        bare = self.run_scenario("calls", traced=False)
        self.assertEqual(self.done.facts, bare.facts)
        self.assertEqual(bare.facts["last error"], OUT_OF_MEMORY)
        self.assertEqual([call.status for call in self.done.told],
                         [call.status for call in bare.told])

    def test_calls_through_ctypes_and_through_hips_own_lookup_are_traced(self):
        script = """if True:
            import os, sys
            from ctypes import *
            hip, memory, fill = CDLL(sys.argv[1]), c_void_p(), c_void_p()
            hip.hipMalloc(byref(memory), 4096)
            if hasattr(hip, "hipGetProcAddress"):
                hip.hipGetProcAddress(b"hipMemset", byref(fill), 600, c_uint64(0), byref(c_int()))
            else:
                fill = cast(hip.hipMemset, c_void_p)
            CFUNCTYPE(c_int, c_void_p, c_int, c_size_t)(fill.value)(memory, 1, 4096)
            hip.hipDeviceSynchronize()
            os.kill(os.getpid(), 9)
        """
        with tempfile.TemporaryDirectory() as directory:
            self.run_on_gpu(sys.executable, "-Sc", script, self.runtime.library(), status=-9,
                            env=tracing(directory))
            (trace,) = records.read_directory(directory)
        self.assertEqual([call.name for call in trace.calls],
                         ["hipMalloc", "hipMemset", "hipDeviceSynchronize"])
        self.assertEqual([(copy.call, copy.bytes) for copy in trace.copies],
                         [(trace.calls[1].command, 4096)])


class OtherTools(Case):
    runtime = null_gpu.CONDA  # HIP 5.2 has no such callback

    def test_another_tool_may_take_hips_callback(self):
        done = self.run_scenario("other-tool")
        self.assertEqual(done.facts["launches"], 2)
        self.assertEqual([kernel.call for kernel in tagged(done.trace)],
                         [call.command for told, call in self.pairs(done) if told.tag])


class FailedCapture(Case):
    runtime = null_gpu.CONDA  # HIP 5.2 does not look for branches that have not joined

    def test_a_capture_goes_on_if_a_branch_has_not_joined(self):
        done = self.run_scenario("unjoined")
        self.assertEqual((done.facts["end"], done.log.kernels), (904, []))
        self.assertEqual([call.captured for told, call in self.pairs(done) if told.tag], [True] * 4)


@null_gpu.on_each_runtime
class Streams(Case):
    def test_work_has_the_stream_of_its_call(self):
        done = self.run_scenario("streams", options=["--gpus", "2"])
        places = defaultdict(set)
        for kernel in tagged(done.trace):
            places[tag(kernel) // 10].add((int(done.trace.devices[kernel.device]["index"]),
                                           kernel.stream))
        self.assertEqual(places, {**{tens: {(0, tens)} for tens in range(12)},
                                  12: {(1, 0)}, 13: {(1, 12)}})
        self.assertEqual([copy.stream for copy in done.trace.copies], [3])
        self.assertEqual(Counter(map(tag, tagged(done.trace))),
                         Counter(map(tag, done.log.kernels)))
        self.assertLess(len({kernel.queue for kernel in done.log.kernels if kernel.gpu == 0}), 12)

    def test_streams_are_told_apart_where_threads_of_hip_submit_their_work(self):
        done = self.run_scenario("streams", options=["--gpus", "2"],
                                 env=dict(AMD_DIRECT_DISPATCH=0))
        self.pairs(done)
        of_stream = defaultdict(set)
        for kernel in tagged(done.trace):
            of_stream[kernel.stream].add(tag(kernel) // 10)
        self.assertEqual(sorted(map(list, of_stream.values())), [[tens] for tens in range(14)])
        self.assertNotIn(None, of_stream)
        self.assertEqual({kernel.call for kernel in done.trace.kernels}, {0})
        self.assertEqual(done.trace.losses, {"no calls": 1})


@null_gpu.on_each_runtime
class Memory(Case):
    def test_what_is_allocated_and_freed_has_its_bytes_and_kind(self):
        done = self.run_scenario("memory")
        names = {call.command: call.name for _, call in self.pairs(done)}
        blocks = [(1000, "device"), (3 * done.facts["pitch"], "device"), (2000, "host"),
                  (3000, "managed"), (4000, "device"), (8192, "host")]
        for kept, functions in (
                (done.trace.allocations, "Malloc MallocPitch HostMalloc MallocManaged MallocAsync "
                                         "HostRegister"),
                (done.trace.frees, "Free Free HostFree Free FreeAsync HostUnregister")):
            self.assertEqual([(each.bytes, each.kind) for each in kept], blocks)
            self.assertEqual([names[each.call] for each in kept],
                             [f"hip{name}" for name in functions.split()])
            self.assertEqual(kept[0].address, done.facts["address"])


@null_gpu.on_each_runtime
class Graphs(Case):
    def test_a_captured_call_makes_no_work_and_each_replay_does(self):
        done = self.run_scenario("graphs")
        pairs = self.pairs(done)
        self.assertEqual([(call.name, told.tag) for told, call in pairs if call.captured],
                         [("hipLaunchKernel", 1), ("hipEventRecord", 0), ("hipStreamWaitEvent", 0),
                          ("hipLaunchKernel", 2), ("hipMemsetAsync", 0), ("hipEventRecord", 0),
                          ("hipStreamWaitEvent", 0), ("hipLaunchKernel", 3)])
        replays = [call.command for _, call in pairs if call.name == "hipGraphLaunch"]
        self.assertEqual(
            sorted((kernel.call, tag(kernel), kernel.in_graph) for kernel in tagged(done.trace)),
            sorted([(call.command, told.tag, False) for told, call in pairs if told.tag > 10]
                   + [(replay, node, True) for replay in replays for node in (1, 2, 3)]))
        self.assertEqual([(copy.call, copy.in_graph) for copy in done.trace.copies],
                         [(replay, True) for replay in replays])
        self.assertEqual({kernel.stream for kernel in tagged(done.trace) if kernel.in_graph}, {3})
        self.assertEqual(Counter(map(tag, tagged(done.trace))),
                         Counter(map(tag, done.log.kernels)))

    def test_cycles_of_capture_leak_nothing_of_the_tracers(self):
        # HIP 5.2 takes milliseconds for a cycle, and itself leaks one of the driver's 4,096 events.
        # Later ones leak nothing, so a short bare run is the stricter measure for a long one.
        count = 100 if self.runtime.version < (5, 3) else 100_000
        bare = self.run_scenario("cycles", 100, traced=False, options=["--fast"])
        done = self.run_scenario("cycles", count, reads=False, options=["--fast"])

        def growth(run):
            return {kind: run.log.alive(kind, run.facts["done"])
                    - run.log.alive(kind, run.facts["warm"]) for kind in ("events", "queues")}

        self.assertEqual(growth(done), growth(bare))
        # A signal is on the heap too. One leaked byte for each cycle would be more than this.
        self.assertLess(done.facts["heap"], bare.facts["heap"] + 65_536)
        self.assertLess(done.facts["resident"], bare.facts["resident"] + 524_288)

    def test_a_launch_with_a_stop_event_is_captured_unless_hip_runs_it_at_once(self):
        done = self.run_scenario("cycles", 0, options=["--fast"])
        is_old, turns = self.runtime.version < (5, 3), WARM_TURNS
        self.assertEqual(Counter((call.name, call.captured) for call in done.trace.calls
                                 if "Launch" in call.name),
                         {("hipLaunchKernel", True): turns,
                          ("hipExtLaunchKernel", not is_old): turns})
        self.assertEqual([len(done.trace.kernels), len(done.log.kernels)], [is_old * turns] * 2)
        self.assertEqual(done.trace.losses, {})


if __name__ == "__main__":
    unittest.main()
