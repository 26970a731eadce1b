"""A handle that has kept only a part of a trace gives the steps of a whole reading."""

import gzip
import json
import resource
import subprocess
import sys

import traces
import waveprof
from package_case import PackageCase
from sifting import ALWAYS, NEVER, PARTLY_KEPT
from stepped import stepped_run
from support import environment, write
from traces import Kernel, Run


class Parts(PackageCase):
    def steps_and_notes(self, path, variables, **filters):
        self.set_variables(**variables)
        with waveprof.open(path, **filters) as profile:
            steps = profile.table("steps").to_pydict()
            return (steps["step"], steps["wall_ns"], profile.show("steps", format="csv").text,
                    profile.table("dispatches").to_pydict()["id"]), " ".join(profile.notes)

    def test_a_marked_step_and_repeats_at_a_time(self):
        self.hide_pyarrow()
        repeats = Run([Kernel(f"k{i % 7}", 40 * i, 40 * i + 30, i + 1) for i in range(700)])
        for run, filters, numbers in ((stepped_run(5, "engine"), dict(step=14), [14]),
                                      (repeats, dict(time="14000-14500us"), [51, 52])):
            path = self.path(traces.kineto(run))
            part, notes = self.steps_and_notes(path, ALWAYS, **filters)
            self.assertEqual(part, self.steps_and_notes(path, NEVER, **filters)[0])
            self.assertEqual(part[0], numbers)
            self.assertIn(PARTLY_KEPT, notes)

    def test_lack_of_memory_names_the_file_and_what_helps(self):
        event = dict(ph="X", cat="cpu_op", name="aten::add", pid=1, tid=1, ts=9, dur=1)
        block = gzip.compress((json.dumps(event) + ",").encode() * 50_000, 1)
        write(self.root / "big.json.gz", gzip.compress(b'{"traceEvents":[') + block * 100)
        done = subprocess.run(
            [sys.executable, "-c", "import waveprof; waveprof.open('big.json.gz', threads=1)"],
            cwd=self.root, env=environment(**ALWAYS), capture_output=True, text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (96 << 20, 96 << 20)))
        self.assertIn("big.json.gz: out of memory; read a part of it with --time", done.stderr)
