"""What a user sees of calls, ranges and graphs in a profile of the collector hip."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import null_gpu
import support
from support import WAVEPROF
from test_hooks import ROCTX

MISSING = "could not follow all of HIP's calls"


class HostSide(null_gpu.Case):
    runtime = null_gpu.RUNTIMES[-1]

    @classmethod
    def setUpClass(cls):
        cls.app = cls.program("calls.hip")
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.roctx = cls.folder / "librocprofiler-sdk-roctx.so"
        null_gpu.build("cc", "-shared", "-fPIC", "-DFIRST_ID=0", "-o", cls.roctx,
                       support.write(cls.folder / "roctx.c", ROCTX))

    def profile(self, *command, options=(), **how):
        self.path = self.folder / self._testMethodName
        done = self.run_on_gpu(WAVEPROF, "profile", "--collector", "hip", "-p", self.path, *options,
                               "--", *command, **how)
        return " ".join((done.stdout + done.stderr).split())

    def ask(self, *words):
        return subprocess.run([WAVEPROF, words[0], self.path, *words[1:]], check=True, text=True,
                              capture_output=True).stdout

    def query(self, sql):
        return [tuple(row.values()) for row in support.csv_rows(
            self.ask("query", sql, "--format", "csv"))]

    def test_replays_belong_to_their_launch_and_captured_calls_are_no_launches(self):
        self.assertNotIn(MISSING, self.profile(self.app, "graphs"))
        self.assertEqual(self.query("SELECT calls.name, count(*), count(DISTINCT call) "
                                    "FROM dispatches JOIN calls USING (call) "
                                    "WHERE grid < 640 GROUP BY 1"), [("hipGraphLaunch", "9", "3")])
        self.assertIn("3 launch calls were only captured", support.unwrapped(self.ask("analyze")))

    def test_kernels_have_the_ranges_of_their_calls_within_selected_regions(self):
        self.profile(self.app, "ranges", self.roctx, options=["--selected-regions"])
        self.assertEqual(self.query("SELECT grid / 64, range FROM dispatches ORDER BY 1"),
                         [("2", "outer"), ("3", "inner"), ("5", "")])

    def test_a_program_that_never_resumes_is_explained(self):
        self.assertIn("No kernel was launched between roctxProfilerResume and roctxProfilerPause",
                      self.profile(self.app, "graphs", options=["--selected-regions"], status=1))

    def test_hip_may_be_preloaded_by_the_user(self):
        shown = self.profile(self.app, "ranges", self.roctx,
                             env=dict(LD_PRELOAD=self.runtime.library()))
        self.assertNotIn(MISSING, shown)
        self.assertEqual(self.query("SELECT grid / 64, call IS NULL FROM dispatches ORDER BY 1"),
                         [(tag, "0") for tag in "1235"])

    def test_a_trace_says_that_calls_are_missing(self):
        without_ours = 'LD_PRELOAD=${LD_PRELOAD%%:*} exec "$0" graphs'
        self.assertIn(MISSING, self.profile("sh", "-c", without_ours, self.app))
        self.assertEqual(self.query("SELECT count(*) FROM calls"), [("0",)])


if __name__ == "__main__":
    unittest.main()
