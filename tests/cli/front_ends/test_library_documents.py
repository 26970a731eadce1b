"""The library's documents are, to the byte, what the commands write."""

import json
import os
import subprocess

import pc_samples
from jobs import slow_training
from support import WAVEPROF, Case, environment, launch
from thread_traces import loop, op, write_trace

CLIENT = os.environ.get("WAVEPROF_DOCUMENT_CLIENT", "")
FLAGS = {"details", "counters", "channels", "specs", "list-stats"}


class Documents(Case):
    maxDiff = None

    def outcome(self, *words):
        done = subprocess.run(words, cwd=self.root, env=environment(), capture_output=True,
                              text=True, timeout=120)
        return done.returncode, done.stdout, done.stderr

    def assert_alike(self, path, *requests, other=None, status=0):
        """Each request is a command with its options' names and values. One handle serves all."""
        expected = []
        for command, *options in map(str.split, requests):
            words = [word for name, value in zip(options[::2], options[1::2])
                     for word in (["--" + name] if name in FLAGS else ["--" + name, value])]
            words += {"diff": [other], "report": ["-o", "-"]}.get(command, [])
            expected.append(self.outcome(WAVEPROF, command, path, *words))
        self.assertEqual([e[0] for e in expected], [0] * (len(expected) - 1) + [status])
        found = self.outcome(CLIENT, path, other or path, *" then ".join(requests).split())
        self.assertEqual(found, (status, *("".join(e[i] for e in expected) for i in (1, 2))))
        return found[1]

    def test_a_job(self):
        shown = self.assert_alike(
            self.trace(slow_training()), "analyze", "analyze format json",
            "analyze details 1 time-unit us", "kernels by operator format csv",
            "operators by class max-stat-num 2", "steps format md", "collectives format json",
            "report")
        self.assert_mentions(shown, '"findings": [', "<html")

    def test_counters(self):
        self.assert_alike(self.sample(), "analyze", "metrics block 2.1 block 17 decimal 3",
                          "metrics counters 1 specs 1 format json", "analyze format json",
                          "kernels kernel-verbose 1", "report max-stat-num 1")

    def test_only_people_get_numbered_ranges_in_groups(self):
        def event(category, name, start, length, **args):
            return dict(ph="X", cat=category, name=name, pid=1, tid=1, ts=start, dur=length,
                        args=args)

        events = [each for n in range(1, 40) for each in (
            event("user_annotation", f"request {n}", 100 * n, 50),
            event("cuda_runtime", "hipLaunchKernel", 100 * n + 1, 5, correlation=n),
            event("kernel", "k", 100 * n + 10, 20, correlation=n, device=0, stream=1))]
        path = self.trace({"t.json": json.dumps({"schemaVersion": 1, "traceEvents": events})})
        self.assertNotIn("request 17", self.assert_alike(path, "kernels by range max-stat-num 0"))
        self.assertIn("request 17", self.assert_alike(
            path, "kernels by range", "kernels by range format csv", "kernels by range"))

    def test_a_diff_and_its_gate(self):
        base, slower = (self.workload(*[launch(ns=ns + i, TCC_HIT_sum=9, TCC_MISS_sum=ns // 1000)
                                        for i in range(9)]) for ns in (100_000, 200_000))
        self.assert_alike(base, "diff", "diff format json pair 0=0", "diff format html",
                          "diff fail-over 5", other=slower, status=3)

    def test_samples(self):
        path = self.trace({"7_kernel_trace.csv": pc_samples.kernel_trace([("k", 2)]),
                           "7_pc_sampling_stochastic.csv":
                           pc_samples.table(pc_samples.hits(300, "s_barrier"))})
        self.assertIn("s_barrier", self.assert_alike(path, "analyze", "hotspots format json"))

    def test_what_a_command_refuses_is_refused_in_the_same_words(self):
        write_trace(self.root / "traced", {"_Z1kv": [loop(3, op("s_nop 0")), op("s_endpgm")]})
        self.assert_alike("traced", "hotspots", "kernels", status=1)
        for request in "hotspots", "kernels by range", "collectives":
            self.assert_alike(self.workload(launch()), request, status=1)
