"""Each rule on the timeline, where it fires and just short of that. Times are microseconds."""

import traces
from support import Case, launch, wide
from traces import COLLECTIVE, Call, Copy, Kernel, Range, Run


def loop(count, busy, period, name="f", start=0, **more):
    return [Kernel(name, start + 1 + period * i, start + 1 + period * i + busy, start + i + 1,
                   groups=4864, **more) for i in range(count)]


class Rules(Case):
    def findings(self, files, *options):
        files = traces.rocpd(files) if isinstance(files, Run) else files
        return {row["rule"]: row for row in self.json(self.trace(files), *options)["findings"]}

    def check(self, rule, firing, bound_us, *quiet):
        found = self.findings(firing)
        self.assertAlmostEqual(found[rule]["bound_ns"], 1000 * bound_us, delta=bound_us)
        self.assertNotIn("?", found[rule]["evidence"] + found[rule]["advice"])  # a missing value
        for files in quiet:
            self.assertNotIn(rule, self.findings(files))
        return found[rule]


class Gaps(Rules):
    def test_a_busy_gpu_gets_no_finding(self):
        self.assertEqual(self.findings(Run(loop(200, 500, 503))), {})

    def test_launch_bound(self):
        self.assertEqual(list(self.findings(Run(loop(10_000, 8, 18)))), ["time.launch-bound"])
        self.check("time.launch-bound", Run(loop(10_000, 8, 18)), 99_990, Run(loop(99, 8, 18)))
        self.check("time.launch-bound", Run(loop(101, 8, 10.1)), 210, Run(loop(101, 8, 9.9)),
                   Run(loop(101, 8, 18) + loop(1, 1900, 0, "g", stream=2)))
        self.check("time.launch-bound", Run(loop(101, 20, 31)), 1100, Run(loop(101, 20, 29)))

    def test_a_long_phase_does_not_hide_a_launch_bound_one(self):
        def run(period):
            return Run(loop(20, 1000, 1000, "prompt") + loop(300, 8, period, start=20_000))
        self.check("time.launch-bound", run(13), 1495, run(11.5))

    def test_a_run_that_repeats_no_kernel_has_no_warm_up(self):
        self.check("time.idle-gap",
                   Run([k._replace(name=f"f{k.id}") for k in loop(30, 200, 5200)]), 145_000)

    def test_a_slow_launch_call_tells_of_loading_though_no_kernel_repeats(self):
        def run(call_length):
            kernels = [k._replace(name=f"f{k.id}") for k in loop(30, 200, 5200, start=5000)]
            return Run(kernels, [Call("hipLaunchKernel", k.start - call_length, k.start, k.id)
                                 for k in kernels])
        self.assertIn("time.idle-gap", self.findings(run(900)))
        self.assertNotIn("time.idle-gap", self.findings(run(4900)))

    def test_the_time_of_absent_dispatch_ids_is_not_idle(self):
        def files(stride):
            rows = wide([launch(ns=100_000, grid=2**24)] * 20)
            for i, row in enumerate(rows):
                row.update(Dispatch_ID=1 + i * stride, Start_Timestamp=10**9 + i * 999_000,
                           End_Timestamp=10**9 + i * 999_000 + 100_000)
            return {"kernel_trace.csv": rows}
        self.assertEqual(list(self.findings(files(11))), ["data.incomplete"])
        self.assertEqual(self.split(self.trace(files(11)))["unrecorded_ns"], 19 * 899_000)
        self.assertEqual(list(self.findings(files(10))), ["time.idle-gap"])

    def test_a_graph_is_not_advised_twice(self):
        run = Run([k._replace(id=1) for k in loop(200, 8, 18)], [Call("hipGraphLaunch", 0, 1, 1)])
        self.assertIn("already", self.findings(run)["time.launch-bound"]["advice"])

    def test_idle_gap(self):
        ranges = [Range("load batch", 1001 + 1200 * i, 1190 + 1200 * i) for i in range(10)]
        found = self.check("time.idle-gap",
                           Run(loop(11, 1000, 1200), ranges=[Range("main", 0, 2e4), *ranges]),
                           2000, Run(loop(11, 1000, 1110)), Run(loop(11, 100, 199)),
                           Run(loop(3, 100, 900)))
        self.assertIn("load batch", found["evidence"])

    def test_sync_stall_costs_the_idle_time_and_not_the_wait(self):
        def run(count, period, late=0):
            kernels = loop(count, 1000, period)
            return Run(kernels, [Call("hipDeviceSynchronize", k.start + 5 + late, k.end + 8 + late,
                                      900 + k.id)
                                 for k in kernels])
        self.check("time.sync-stall", run(11, 1060), 600, run(10, 1060), run(11, 1050),
                   run(11, 1060, late=1000))
        self.assertEqual(list(self.findings(run(11, 1500))), ["time.sync-stall"])

    def test_a_wait_is_not_blamed_for_the_work_that_follows_it(self):
        def stall(period, *busy_with):
            kernels = loop(11, 100, period)
            calls = [Call("hipDeviceSynchronize", k.start + 5, k.end + 8, 900 + k.id)
                     for k in kernels]
            calls += [Call(name, k.end + 9, k.start + period - 5, 800 + k.id)
                      for k in kernels for name in busy_with]
            return self.findings(Run(kernels, calls))
        self.assertEqual(list(stall(200)), ["time.sync-stall"])
        # Each of the ten gaps of 800 follows a wait of 103.
        self.assertEqual({rule: row["bound_ns"] for rule, row in stall(900).items()},
                         {"time.idle-gap": 6_970_000, "time.sync-stall": 1_030_000})
        found = stall(900, "hipStreamCreate")["time.idle-gap"]
        self.assertIn("the host is in hipStreamCreate", found["evidence"])
        self.assertIn("Create streams, events, graphs and modules once", found["advice"])

    def test_a_host_that_only_launches_after_a_wait_is_launch_bound(self):
        def bounds(call_length):
            kernels, calls = [], []
            for frame in range(11):
                start = 1000 * frame
                burst = loop(40, 5, 5, start=start + 800)
                kernels += burst
                calls += [Call("hipLaunchKernel", start + 20 + 19 * i,
                               start + 20 + 19 * i + call_length, k.id)
                          for i, k in enumerate(burst)]
                calls += [Call("hipDeviceSynchronize", start + 802, start + 1002, 20_000 + frame)]
            return {rule: row["bound_ns"]
                    for rule, row in self.findings(Run(kernels, calls)).items()}
        # Each of the ten gaps of 800 follows a wait of 200.
        self.assertEqual(bounds(18), {"time.launch-bound": 6e6, "time.sync-stall": 2e6})
        self.assertEqual(bounds(2), {"time.idle-gap": 6e6, "time.sync-stall": 2e6})

    def test_alloc_in_loop(self):
        def run(count, length):
            kernels = loop(count, 1000, 1040)
            return Run(kernels,
                       [Call(name, k.end + at, k.end + at + length, 900 + 2 * k.id + at // 20)
                        for k in kernels
                        for name, at in (("hipFree", 0), ("hipMalloc", 20))])
        self.check("time.alloc-in-loop", run(11, 12), 240, run(10, 12), run(11, 11))

    def host_in_gaps(self, count, *in_each_gap, before=()):
        """Gives what is said of gaps of 1000, which begin with calls of these names and lengths."""
        kernels = [k._replace(start=k.start + 50_000, end=k.end + 50_000)
                   for k in loop(count, 1000, 2000)]
        calls = [Call(name, 0, 40_000, 800) for name in before]
        calls += [Call(name, k.end + 500 * n, k.end + 500 * n + length, 900 + 2 * k.id + n)
                  for k in kernels for n, (name, length) in enumerate(in_each_gap)]
        return self.findings(Run(kernels, calls))["time.idle-gap"]["evidence"]

    def test_the_time_of_alloc_in_loop_does_not_also_explain_idle_gaps(self):
        calls = ("hipMalloc", 450), ("hipFree", 10)
        self.assertNotIn("hipMalloc", self.host_in_gaps(12, *calls))
        self.assertIn("45 % of that the host is in hipMalloc", self.host_in_gaps(8, *calls))

    def test_calls_before_the_work_do_not_choose_what_explains_its_gaps(self):
        for before in (), ["hipStreamCreate"]:
            self.assertIn("the host is in hipStreamCreate", self.host_in_gaps(
                12, ("hipStreamCreate", 450), ("hipEventCreate", 480), before=before))


class Copies(Rules):
    def run_with(self, count, length, size, hidden=0):
        kernels = loop(count + 1, 1000, 1000 + length - hidden)
        return Run(kernels,
                   copies=[Copy(k.end, k.end + length, 9000 + k.id, size) for k in kernels[:-1]])

    def test_exposed(self):
        self.check("time.copy-exposed", self.run_with(10, 130, 4 << 20), 1300,
                   self.run_with(10, 120, 4 << 20),
                   self.run_with(10, 500, 16 << 20, hidden=400), self.run_with(2, 900, 32 << 20))

    def test_copies_that_outlast_the_kernels_can_still_be_dropped(self):
        found = self.check("time.copy-exposed", self.run_with(10, 9000, 256 << 20), 90_000)
        self.assertIn("hide only 11 ms", found["advice"])

    def test_pageable(self):
        self.check("time.copy-pageable", self.run_with(4, 210, 6_400_000), 440,
                   self.run_with(4, 190, 6_400_000),
                   self.run_with(4, 210, 1_000_000),
                   traces.kineto(self.run_with(4, 210, 3_200_000)))

    def test_small(self):
        self.check("time.copy-small", self.run_with(100, 60, 32_000), 5950,
                   self.run_with(99, 60, 32_000),
                   self.run_with(100, 50, 32_000), self.run_with(100, 60, 65_536))

    def test_on_an_apu(self):
        def files(length):
            trace = traces.rocprofv3_csv(self.run_with(10, length, 0))
            return {name: text.replace("gfx942", "gfx1151") for name, text in trace.items()}
        self.check("time.apu-copy", files(60), 600, files(55), self.run_with(10, 60, 1 << 20))


class Ranks(Rules):
    def job(self, *runs):
        return {f"node1/{11 + rank}_{name}": text for rank, run in enumerate(runs)
                for name, text in traces.rocprofv3_csv(run, "").items()}

    def step(self, gpu, lengths, period=2000, name="f"):
        return Run([kernel for i, busy in enumerate(lengths) for kernel in (
            Kernel(name, 1 + period * i, 1 + period * i + busy, 2 * i, gpu=gpu, groups=4864),
            Kernel(COLLECTIVE, 1 + period * i + busy, 1 + period * (i + 1), 2 * i + 1, gpu=gpu))])

    def test_imbalance(self):
        fast = self.step(2, [1000] * 5)
        found = self.check("time.rank-imbalance", self.job(fast, self.step(3, [1240] * 5)), 600,
                           self.job(fast, self.step(3, [1200] * 5)),
                           self.job(fast, self.step(3, [1900] * 5, name="other_role")))
        self.assertIn("for rank 1", found["evidence"])
        self.assertEqual(found["rank"], 1)

    def test_imbalance_that_changes_ranks(self):
        self.check("time.rank-imbalance",
                   self.job(self.step(2, [1000, 1400] * 3), self.step(3, [1400, 1000] * 3)), 1200)

    def test_exposed_communication(self):
        self.check("time.comm-exposed", self.step(2, [1780] * 5), 1100, self.step(2, [1820] * 5),
                   self.step(2, [50] * 5),
                   self.job(self.step(2, [1000] * 5), self.step(3, [1990] * 5)))

    def test_shared_gpu(self):
        def job(second_gpu, gpus):
            files = self.job(Run(loop(10, 100, 200)),
                             Run(loop(10, 100, 200, start=100, gpu=second_gpu)))
            for name in files:
                if "agent" in name and gpus == 2:
                    files[name] += files[name].splitlines()[-1].replace("2,2,", "3,3,", 1) + "\n"
            return files
        self.check("time.shared-gpu", job(2, 2), 950, job(3, 2), job(2, 1))


class Course(Rules):
    def test_warm_up(self):
        def run(first, count=9):
            return Run([Kernel("f", 1, 1 + first, 1, groups=4864),
                        *loop(count, 400, 400, start=first)])
        self.check("time.warm-up", run(1500), 1100, run(1390), run(1500, count=3))
        self.assertEqual(self.json(self.trace(traces.rocpd(run(1500))))["diagnosis"]["window_ns"],
                         4e6)

    def test_start_up_a_pause_and_shutdown_are_set_apart(self):
        run = Run(loop(2, 5, 10, "init") + loop(300, 8, 18, start=50_000) + loop(300, 8, 18,
                                                                                 start=200_000)
                  + loop(1, 5, 0, "init", start=300_000))
        report = self.json(self.trace(traces.rocpd(run)))
        self.assertEqual([row["rule"] for row in report["findings"]], ["time.launch-bound"])
        self.assertEqual([report["diagnosis"][key] / 1000
                          for key in ("start_up_ns", "window_ns", "pauses_ns")],
                         [50_000, 10_780, 144_610])

    def test_phases_and_steps_can_be_selected(self):
        decode = [Kernel(name, 10_001 + 100 * i + 20 * n, 10_020 + 100 * i + 20 * n,
                         100 + 5 * i + n)
                  for i in range(30)
                  for n, name in enumerate(["embed", "layer", "layer", "layer", "head"])]
        path = self.trace(traces.rocpd(Run(loop(20, 490, 500, "prefill") + decode)))
        self.assertEqual([(p["hottest_kernel"], p["steps"], p["step_kernels"], p["step_ns"])
                          for p in self.json(path)["phases"]],
                         [("prefill", 0, None, None), ("layer", 30, 5, 100_000)])
        self.assertEqual(self.kernels(path, "--phase", 1), [("prefill", 20, 9_800_000)])
        for step in 1, 30:
            self.assertEqual(sorted(count for _, count, _ in self.kernels(path, "--step", step)),
                             [1, 1, 3])
        self.assertIn("the run has 2", self.refusal(path, "--phase", 3))
        self.assertIn("the last step is 30", self.refusal(path, "--step", 31))
        self.assertIn("no sequence of kernels repeats in that phase",
                      self.refusal(path, "--phase", 1, "--step", 1))

    def test_a_counter_run_has_no_gaps(self):
        run = traces.counted(Run(loop(200, 8, 18)), GRBM_COUNT=1)
        self.assertFalse([rule for rule in self.findings(run) if rule.startswith("time.")])

    def test_lost_kernels_but_not_those_at_the_edge(self):
        kernels = loop(5, 100, 100)
        calls = [Call("hipLaunchKernel", k.start - 1, k.start, k.id) for k in kernels]
        self.assertIn("data.incomplete", self.findings(Run(kernels[:2] + kernels[3:], calls)))
        self.assertNotIn("data.incomplete", self.findings(Run(kernels[:-1], calls)))

    def test_nvidia_gets_its_own_words_and_no_rule_on_waves(self):
        device = dict(name="NVIDIA H100", computeMajor=9, computeMinor=0, numSms=132)
        found = self.findings(traces.kineto(Run(loop(200, 8, 18, size=32)),
                                            deviceProperties=[device]))
        self.assertEqual(list(found), ["time.launch-bound"])
        self.assertIn("cudaStreamBeginCapture", found["time.launch-bound"]["advice"])

    def test_naming_another_gpu_than_the_recorded_one_gets_a_note(self):
        path = self.trace(traces.rocpd(Run(loop(3, 8, 18))))
        self.waveprof(path, "--gpu", "gfx1100")
        self.assertIn("is of gfx942, not of gfx1100", self.stderr)
        self.waveprof(path, "--gpu", "MI300X")
        self.assertEqual(self.stderr, "")
