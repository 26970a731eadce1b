"""Copies and fills, and the methods without interception, held to what the program asked for and
to the null GPU's log."""

from collections import Counter, defaultdict
from types import SimpleNamespace

import null_gpu
from preloading import run_traced

TIMES = {"first": "3us", "second": "40us", "": "1us"}
PINNED = {"pinned": True, "pageable": False, "-": None}
ALL_PARTS = "linear rows memory peers graph nothing events signal locked blocking"


def asked_for(part):
    """(direction, bytes, pinned) for each line that the program printed."""
    return [(direction.replace("_", " "), int(size), PINNED[memory])
            for direction, size, memory in map(str.split, part.lines)]


def cut_into_parts(done, trace):
    def between(events, begin, end):
        return [event for event in events if begin <= event.start_ns < end]

    texts = [text.splitlines() for text in done.stdout.split("# ")[1:]]
    names, times = zip(*(lines[0].split() for lines in texts))
    times = [*map(int, times), float("inf")]
    parts = {}
    for name, lines, *span in zip(names, texts, times, times[1:]):
        log = null_gpu.Log(dispatches=between(done.log.dispatches, *span),
                           copies=between(done.log.copies, *span))
        parts[name] = SimpleNamespace(
            lines=lines[1:], log=log, calls=between(trace.calls, *span),
            copies=between(trace.copies, *span), kernels=between(trace.kernels, *span))
    return parts


def totals(copies):
    sums = Counter()
    for direction, size, *_ in copies:
        sums[direction] += size
    return sums


def duration(work):
    return work.end_ns - work.start_ns


class Traced(null_gpu.Case):
    """One run serves most tests, since the runtime is slow to start."""
    method, part_names = "intercept", ALL_PARTS

    @classmethod
    def setUpClass(cls):
        cls.parts = cls.trace(cls.part_names, options=["--gpus=2", "--peer-access"])

    @classmethod
    def trace(cls, names, env=None, **how):
        program = cls.program("copies.hip", link=["-lhsa-runtime64"])
        done = run_traced(cls, program, "start", *names.split(), times=TIMES, **how,
                          env={"WAVEPROF_HIP_METHOD": cls.method, **(env or {})})
        [trace] = done.traces
        assert (trace.runtime["method"], trace.losses) == (cls.method, {}), trace.losses
        return cut_into_parts(done, trace)

    def assert_same_time(self, ours, truth):
        # The runtime's own conversion of ticks is this good, however busy the machine is.
        self.assertAlmostEqual(duration(ours), truth.ns, delta=500 + truth.ns / 1000)


class CopyChecks(Traced):
    def assert_as_asked(self, part):
        """Each call's pieces add up to what it asked for."""
        pieces = defaultdict(list)
        for copy in part.copies:
            pieces[copy.call].append(copy)
        found = []
        for call in (call for call in part.calls if call.bytes):
            own = pieces.pop(call.command)
            [(direction, pinned)] = {
                (f"peer {copy.device} {copy.peer}" if copy.direction == "peer" else copy.direction,
                 copy.pinned) for copy in own}
            found.append((direction, sum(copy.bytes for copy in own), pinned))
            self.assertEqual({copy.stream != 0 for copy in own}, {call.name.endswith("Async")})
        self.assertEqual(found, asked_for(part))
        self.assertEqual((pieces, part.kernels), ({}, []))

    def assert_pieces_as_logged(self, part):
        """HSA's kernels are left out, since they also upload code."""
        def by_size(copies):
            return sorted(copies, key=lambda copy: (copy.bytes, copy.start_ns))

        timed = [copy for copy in part.copies if duration(copy) > 0]
        for engine in "sdma", "hip":
            ours = by_size(copy for copy in timed if copy.by_kernel == (engine == "hip"))
            logged = by_size(copy for copy in part.log.copies if copy.engine == engine)
            self.assertEqual([copy.bytes for copy in ours], [copy.bytes for copy in logged])
            for copy, truth in zip(ours, logged):
                if engine == "hip":
                    self.assert_same_time(copy, truth)
                else:  # the engine's two timestamps are commands of their own, around the copy
                    self.assertLess(copy.start_ns, truth.start_ns + 20_000)
                    self.assertGreater(copy.end_ns, truth.end_ns - 20_000)
                    self.assertGreater(duration(copy), truth.ns * 0.999 - 500)

    def test_every_kind_of_call(self):
        for name in "start", "linear", "rows", "memory":
            with self.subTest(name):
                self.assert_as_asked(self.parts[name])
                self.assert_pieces_as_logged(self.parts[name])

    def test_copies_between_peers(self):
        part = self.parts["peers"]
        self.assert_as_asked(part)
        self.assertEqual(part.copies[0].device, 1)
        self.assert_pieces_as_logged(part)

    def test_a_graph_copies_when_it_is_replayed_and_not_when_it_is_captured(self):
        part = self.parts["graph"]
        launches = [call.command for call in part.calls if call.name == "hipGraphLaunch"]
        self.assertEqual({(copy.call, copy.in_graph) for copy in part.copies},
                         {(launch, True) for launch in launches})
        self.assertEqual(totals((copy.direction, copy.bytes) for copy in part.copies),
                         totals(asked_for(part) * 3))
        self.assert_pieces_as_logged(part)

    def test_the_runtimes_own_work_and_failed_copies_leave_no_record(self):
        part = self.parts["nothing"]
        self.assertEqual(sorted(each.name for each in part.kernels), ["allocating", "second"])
        self.assertEqual(part.copies, [])
        self.assertGreater(len(part.log.dispatches), 2)

    def test_a_programs_own_signal_counts_and_times_as_before(self):
        part = self.parts["signal"]
        self.assertEqual(sorted((copy.bytes, copy.direction) for copy in part.copies),
                         [(1000, "to device"), (2000, "to host"), (3 << 20, "on device")])
        self.assertAlmostEqual(int(part.lines[0]), duration(part.copies[-1]), delta=500)

    def test_locked_memory_is_the_hosts_whichever_agent_is_named(self):
        self.assertEqual(sorted((copy.bytes, copy.direction)
                                for copy in self.parts["locked"].copies),
                         [(5000, "to device"), (6000, "to host")])

    def test_hsas_blocking_copies_and_fills_have_the_times_of_their_calls(self):
        part = self.parts["blocking"]
        self.assertEqual([(copy.bytes, copy.direction) for copy in part.copies],
                         [(7000, "to device"), (8000, "to host"), (10000, "fill")])
        for copy, truth in zip(part.copies, part.log.copies):
            self.assertTrue(copy.start_ns <= truth.start_ns < truth.end_ns <= copy.end_ns)

    def test_the_programs_events_still_span_a_copy(self):
        part = self.parts["events"]
        [truth] = (copy for copy in part.log.copies if copy.engine == "sdma")
        self.assertGreater(int(part.lines[0]), truth.ns * 0.99)
        self.assertLess(int(part.lines[0]), part.calls[-1].end_ns - part.calls[0].start_ns)


@null_gpu.on_each_runtime
class Copies(CopyChecks):
    def test_copies_staged_in_chunks_or_through_the_host_count_once_with_a_small_bar(self):
        parts = self.trace("linear peers graph", options=["--small-bar", "--gpus=2"],
                           env={"GPU_PINNED_XFER_SIZE": 0, "GPU_PINNED_MIN_XFER_SIZE": 1})
        self.assert_as_asked(parts["peers"])
        self.assertEqual(len(parts["peers"].copies),
                         sum(copy.engine != "hsa" for copy in parts["peers"].log.copies))
        self.assert_pieces_as_logged(parts["graph"])
        part = parts["linear"]
        self.assert_as_asked(part)
        self.assert_pieces_as_logged(part)
        self.assertGreater(max(Counter(copy.call for copy in part.copies).values()), 8)
        self.assertEqual({copy.direction for copy in part.copies if not duration(copy)},
                         {"on host"})

    def test_without_copy_engines(self):
        part = self.trace("linear", env={"HSA_ENABLE_SDMA": 0})["linear"]
        self.assert_as_asked(part)
        self.assertNotIn("sdma", {copy.engine for copy in part.log.copies})
        largest = max(copy.bytes for copy in part.copies)
        ours, logged = ([copy for copy in sorted(copies, key=lambda copy: copy.start_ns)
                         if copy.bytes == largest and duration(copy)]
                        for copies in (part.copies, part.log.copies))
        self.assertEqual((len(ours), bool(logged)), (len(logged), True))
        for copy, truth in zip(ours, logged):
            self.assert_same_time(copy, truth)

    def test_nothing_counts_twice_when_another_thread_of_hips_submits(self):
        part = self.trace("linear", env={"AMD_DIRECT_DISPATCH": 0})["linear"]
        self.assert_pieces_as_logged(part)
        self.assertTrue(all(map(duration, part.copies)))


class Callback(CopyChecks):
    runtime, method = null_gpu.CONDA, "callback"
    part_names = f"{ALL_PARTS} kernels die"

    def test_kernels_of_threads_and_graphs_have_their_own_sizes_times_and_calls(self):
        part = self.parts["kernels"]
        ours = sorted(part.kernels, key=lambda each: (each.name, each.grid, each.start_ns))
        logged = sorted(part.log.kernels, key=lambda each: (each.name, each.grid, each.start_ns))
        self.assertEqual(len(ours), 2100)
        self.assertEqual([(each.name, each.grid, each.group, each.lds_bytes) for each in ours],
                         [(each.name, each.grid, each.workgroup, each.lds) for each in logged])
        for kernel, truth in zip(ours, logged):
            self.assert_same_time(kernel, truth)
            self.assertAlmostEqual(kernel.start_ns, truth.start_ns, delta=20_000)
        calls = {call.command: call.name for call in part.calls}
        self.assertEqual(Counter((calls[each.call], each.approximate) for each in ours),
                         {("hipLaunchKernel", False): 1200, ("hipGraphLaunch", False): 900})
        self.assertEqual(len({(each.grid, each.stream) for each in ours if not each.in_graph}), 6)
        self.assertEqual(len({each.stream for each in ours}), 7)


class Records(Traced):
    runtime, method = null_gpu.CONDA, "records"
    part_names = "graph kernels"

    def test_kernels_have_names_and_times_which_are_approximate_in_a_graph(self):
        part = self.parts["kernels"]
        self.assertEqual(Counter((each.name, each.approximate) for each in part.kernels),
                         {("third", False): 1200, ("first", True): 450, ("second", True): 450})
        truth = next(kernel for kernel in part.log.kernels if kernel.name == "third")
        for kernel in part.kernels:
            if not kernel.approximate:
                self.assert_same_time(kernel, truth)

    def test_copies_are_as_hip_reports_them(self):
        part = self.parts["graph"]
        self.assertEqual(Counter(copy.direction for copy in part.copies),
                         Counter(direction for direction, *_ in asked_for(part) * 3))
        self.assertEqual(Counter(each.name for each in part.kernels), {"first": 9})


del CopyChecks
