"""A step, or a time, that is picked out while reading has the figures of a whole reading."""

import json

import traces
from corpus import CORPUS, needs_corpus
from jobs import MIB, Job
from sifting import ALWAYS, LAUNCHES, PARTLY_KEPT, SiftingCase
from stepped import stepped_run
from traces import Call, Kernel, Range, Run


def late_job(recorded, has_steps):
    """Rank 2 is late for each of 80 collectives, and rank 1 starts 3 ms after the others."""
    job = Job(3, recorded)
    job.ranks[1].pause(3000)
    for step in job.steps(20) if has_steps else range(20):
        for layer in range(4):
            job.compute([500 + step, 500 + layer, 1500 + 37 * step % 400])
            for _ in range(3):
                job.compute(20, "aten::add", "add")
            job.collective((16 + layer) * MIB, 600)
        job.synchronize()
    return job.files()


def launched(step, count, skips=()):
    """Gives a step of 10 ms its kernels, and their launches but for the skipped ones."""
    starts = {1000 * step + i + 1: 10_000 * step + 20 * i + 10 for i in range(count)}
    return ([Kernel("k", start + 5, start + 15, id) for id, start in starts.items()],
            [Call("hipLaunchKernel", start, start + 3, id)
             for i, (id, start) in enumerate(starts.items()) if i not in skips])


def loop_with_graph(has_lost_kernel):
    """Step 12 ends with a graph launch that nothing names, and a kernel that names nothing."""
    run = Run([], [], ranges=[])
    for step in range(16):
        kernels, calls = launched(step, 100)
        if has_lost_kernel and step == 2:
            del kernels[50]
        run.kernels.extend(kernels)
        run.calls.extend(calls)
        run.ranges.append(Range(f"ProfilerStep#{step}", 10_000 * step, 10_000 * step + 9990))
    run.calls.append(Call("hipGraphLaunch", 113_000, 113_010, 11_500))
    run.kernels.append(Kernel("stray", 114_000, 114_010, 11_501))
    return run


def optimized_loop(short_step):
    """Ten kernels of step 4 lack their launches. If it is short, only five others have theirs."""
    run = Run([], [], ranges=[])
    for step in range(16):
        kernels, calls = launched(step, 15 if short_step and step == 3 else 100,
                                  range(5, 15) if step == 3 else ())
        run.kernels.extend(kernels)
        run.calls.extend(calls)
        run.ranges.append(
            Range("Optimizer.step#SGD.step", 10_000 * step + 9000, 10_000 * step + 9990))
    return run


class Steps(SiftingCase):
    def figures_of_step(self, run, number, *fields):
        path = self.trace(traces.kineto(run))
        text = self.waveprof("steps", path, "--step", number, "--format", "json", **ALWAYS)
        (step,) = json.loads(text)["steps"]
        return [step[field] for field in fields], PARTLY_KEPT in self.stderr

    def assert_sifted(self, *arguments):
        self.assert_same(*arguments)
        self.assertIn(PARTLY_KEPT, self.stderr)

    def test_each_marking_with_steps_that_have_no_work(self):
        for marking, fault, writer in (
                ("loop", None, traces.kineto), ("loop", "graphs", traces.rocpd),
                ("engine", "unlinked graphs", traces.kineto), ("both", "lost calls", traces.kineto),
                ("engine", "no calls", traces.rocprofv3_csv), ("ends", "graphs", traces.kineto),
                ("two ends", None, traces.rocprofv3_json)):
            with self.subTest(marking=marking, fault=fault):
                path = self.trace(writer(stepped_run(5, marking, fault)))
                self.assert_sifted(path, "--step", 14, "--format", "json")
                self.assert_sifted("query", path, "--step", 9, LAUNCHES)
                self.assert_same("kernels", path, "--step", 99, status=1)

    def test_a_time_has_the_whole_steps_of_an_engine_with_their_sampling(self):
        path = self.trace(traces.kineto(stepped_run(5, "engine")))
        for step in self.json("steps", path)["steps"][9:12]:
            end_ns = step["from_ns"] + step["wall_ns"]
            time = f"{end_ns - 900_000}-{end_ns - 300_000}ns"
            self.assert_sifted("steps", path, "--time", time, "--format", "csv")

    def test_launches_whose_kernels_were_lost_make_no_step(self):
        path = self.trace(traces.kineto(stepped_run(5, "loop", "lost kernels")))
        arguments = ("steps", path, "--step", 15, "--format", "csv")
        self.assertEqual(self.waveprof(*arguments, **ALWAYS), self.waveprof(*arguments))

    def test_the_time_of_lost_graphs_is_not_idle(self):
        path = self.trace(traces.kineto(stepped_run(54, "two ends", "lost graphs")))
        arguments = ("steps", path, "--step", 5, "--format", "csv")
        self.assertEqual(self.waveprof(*arguments, **ALWAYS), self.waveprof(*arguments))

    def test_a_graph_whose_kernels_run_after_the_part_has_lost_none(self):
        path = self.trace(traces.kineto(stepped_run(90, "loop", "unlinked graphs")))
        self.assert_sifted(path, "--time", "3730-5472us")

    def test_a_kernel_without_a_launch_goes_to_the_oldest_that_lacks_one(self):
        """If that is a launch of step 3, the graph's kernels are lost and their time not idle."""
        self.assertEqual(self.figures_of_step(loop_with_graph(False), 12, "idle_ns"),
                         ([8_990_000], True))
        self.assertEqual(self.figures_of_step(loop_with_graph(True), 12, "idle_ns"),
                         ([2_010_000], False))
        self.assertEqual(self.figures_of_step(loop_with_graph(True), 7, "idle_ns"),
                         ([9_000_000], True))

    def test_kernels_without_launches_can_make_a_step_of_their_own(self):
        for short_step in False, True:
            self.assertEqual(self.figures_of_step(optimized_loop(short_step), 12, "from_ns"),
                             ([109_975_000], not short_step))

    def test_without_calls_a_step_has_the_work_that_runs_on_long_after_it(self):
        path = self.trace(traces.rocprofv3_csv(stepped_run(77, "both", "no calls")))
        self.assert_sifted("steps", path, "--time", "307190-307930us")

    def test_kernels_that_have_the_ids_of_their_ranges(self):
        """So rocprofv3 writes them without calls. Each runs two steps after its own."""
        for inner in [], ["layer"]:
            ranges, kernels = [], []
            for step in range(30):
                ranges += [Range(name, 1000 * step + depth, 1000 * step + 900)
                           for depth, name in enumerate([f"ProfilerStep#{step}", *inner])]
                kernels += [Kernel("k", start, start + 20, 899 + len(ranges)) for start in
                            range(1000 * step + 2000, 1000 * step + 2600, 30) if step % 7 != 3]
            path = self.trace(traces.rocprofv3_csv(Run(kernels, ranges=ranges)))
            self.assert_sifted("steps", path, "--step", 20, "--format", "csv")

    def test_steps_that_a_part_cannot_tell_are_read_whole_or_left_out(self):
        repeats = Run([Kernel(f"k{i % 7}", 40 * i, 40 * i + 30, i + 1) for i in range(700)])
        for run in repeats, stepped_run(5, "ends", "unlinked graphs"):
            path = self.trace(traces.kineto(run))
            self.assert_same("steps", path, "--step", 9, "--format", "csv")
            self.assertNotIn(PARTLY_KEPT, self.stderr)
            self.waveprof("report", path, "--time", "1-9ms", "-o", "part.html", **ALWAYS)
            self.assertIn("Steps were not looked for", self.stderr)
            self.assertNotIn('"key":"step_kernels"', (self.root / "part.html").read_text())
            self.waveprof("report", path, "--time", "1-9ms", "-o", "whole.html")
            self.assertIn('"key":"step_kernels"', (self.root / "whole.html").read_text())

    def test_a_very_long_step_is_whole_or_absent(self):
        kernels = [Kernel("k", 10 * i, 10 * i + 5, 900) for i in range(1, 102_000)]
        run = Run(kernels, ranges=[Range("ProfilerStep#1", 0, 1_020_000)])
        arguments = (self.trace(traces.rocprofv3_csv(run)), "--time", "1-2ms", "--format", "json")
        self.assertEqual(json.loads(self.waveprof(*arguments, **ALWAYS))["step_kinds"], [])
        self.assertIn("left out for their length", self.stderr)
        (step,) = json.loads(self.waveprof("steps", *arguments, **ALWAYS))["steps"]
        self.assertEqual((step["wall_ns"], step["kernels"]), (1_020_000_000, 100))

    def test_a_later_process_is_no_part_of_the_last_step(self):
        first = Run([Kernel("k", 20, 50, 1)], [Call("hipLaunchKernel", 5, 9, 1)],
                    ranges=[Range("ProfilerStep#1", 0, 60)])
        path = self.trace({**traces.rocprofv3_csv(first, "node1/10_"), **traces.rocprofv3_csv(
            Run([Kernel("k", 10**6, 10**6 + 30, 1)]), "node1/11_")})
        (step,) = self.json("steps", path)["steps"]
        self.assertEqual((step["wall_ns"], step["kernels"]), (60_000, 1))

    def test_collectives_are_matched_among_all(self):
        path = self.trace(late_job("shapes", has_steps=False))
        self.assert_sifted(path, "--time", "75-100ms", "--format", "json")
        self.assert_sifted("collectives", path, "--time", "75-100ms", "--format", "json")
        self.assert_sifted(self.trace(late_job("operator", has_steps=True)), "--step", 12)

    @needs_corpus
    def test_real_traces(self):
        self.assert_sifted(CORPUS / "kineto/resnet-2021", "--step", 4, "--details")
        self.assert_sifted(CORPUS / "kineto/hta-old-2rank", "--step", 2, "--format", "json")
