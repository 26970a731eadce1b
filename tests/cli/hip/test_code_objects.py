"""The tracer keeps the code objects that ran, and analysis knows each launch's own code."""

import functools
import json
import shutil
import signal
import sys
import unittest
from pathlib import Path

import null_gpu
import records
import support
from preloading import tracing

HERE = Path(__file__).parent
SOURCE = HERE / "modules.cl"
OPTIONS = dict(light=[], heavy=["-DHEAVY", "-gline-tables-only"], unused=['-DPADDING="8"'],
               medium=['-DPADDING="1000000"'], large=[f'-DPADDING="{6 << 20}"'])


@functools.cache
def module(name):
    if not shutil.which("clang-15"):
        raise unittest.SkipTest("needs clang-15, which comes with hipcc")
    return null_gpu.cached(name, [SOURCE, OPTIONS[name]], lambda folder: null_gpu.build(
        "clang-15", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-cl-no-stdinc",
        "-O2", *OPTIONS[name], SOURCE, "-o", folder / "module.co")) / "module.co"


def image(name, mark=0):
    return module(name).read_bytes().replace(b"mark 0000", b"mark %04d" % mark)


class Case(null_gpu.Case, support.Case):
    def words(self, scenario, *modules):
        return [sys.executable, HERE / "modules.py", self.runtime.library(), scenario,
                *map(module, modules)]

    def traced(self, *scenario, env=None, **how):
        (self.root / "trace").mkdir(exist_ok=True)
        done = self.run_on_gpu(*self.words(*scenario), cwd=self.root, **how,
                               env={**tracing(self.root / "trace"), **(env or {})})
        return done.log

    def kept(self, folder="trace"):
        return {path.name: path.read_bytes() for path in (self.root / folder / "code").iterdir()}

    def code_by_groups(self, folder="trace"):
        """The bytes of the code object that each number of workgroups ran with."""
        (trace,), kept = records.read_directory(self.root / folder), self.kept(folder)
        return {(kernel.grid[0] // 256,
                 kept[trace.code_objects[kernel.symbol.code]["digest"] + ".co"])
                for kernel in trace.kernels}


@null_gpu.on_each_runtime
class Loading(Case):
    def test_a_profile_needs_no_binary(self):
        self.run_on_gpu(support.WAVEPROF, "profile", "-p", "out", "--",
                        *self.words("both", "light", "heavy", "unused"), cwd=self.root,
                        times={"work": "20ms"}, env=support.environment())
        self.assertEqual(sorted(self.kept("out/trace").values()),
                         sorted([image("light"), image("heavy")]))
        (self.root / "out").rename(self.root / "moved")

        rows = self.json("query", "moved", "SELECT DISTINCT grid, vgprs, lds_bytes, "
                         "scratch_bytes > 0 FROM dispatches ORDER BY 1")["rows"]
        self.assertEqual([tuple(row.values()) for row in rows],
                         [(256_000, 20, 512, 0), (512_000, 200, 0, 1)])
        (row,) = self.json("kernels", "moved")["kernels"]
        self.assertEqual((row["occupancy_percent"], row["occupancy_percent_max"]), (25, 100))
        self.assertIn("work ran in several versions", self.stderr)

        hot = 1 + SOURCE.read_text().split("// hot")[0].count("\n")
        found = {row["rule"]: row for row in self.json("moved")["findings"]}
        self.assertEqual(found["launch.scratch"]["line"], hot)
        self.assertEqual([(row["name"], row["vgprs"])
                          for row in self.json("inspect", "moved")["kernels"]],
                         [("work", 200), ("work", 20)])

    def test_an_address_that_is_used_again_is_the_new_modules(self):
        log = self.traced("in_turns", "light", "heavy")
        self.assertEqual(self.code_by_groups(), {(1, image("light")), (2, image("heavy"))})
        self.assertEqual([row[:2] for row in self.kernels("trace")], [("work", len(log.kernels))])
        self.assertEqual(len(self.kept()), 2)

    def test_large_code_is_whole_after_a_kill_and_what_did_not_run_is_gone(self):
        self.run_on_gpu(support.WAVEPROF, "profile", "-p", "out", "--",
                        *self.words("killed", "large"), cwd=self.root, status=None,
                        env=support.environment())
        (run,) = json.loads((self.root / "out/waveprof.json").read_text())["runs"]
        self.assertEqual(run["exit_status"], 128 + signal.SIGKILL)
        self.assertTrue(self.code_by_groups("out/trace")
                        == {(4, image("large", 4)), (6, image("large", 6))})
        self.assertEqual(len(self.kept("out/trace")), 2)


class Keeping(Case):
    def test_code_that_cannot_be_kept_costs_only_the_registers(self):
        for scenario, count in ("limited", 2), ("overwritten", 1):
            with self.subTest(scenario):
                self.traced(scenario, "large")
                (row,) = self.json("kernels", "trace")["kernels"]
                self.assertEqual((row["name"], row["count"], row["vgprs"]), ("work", count, None))
                self.assertIn("registers are not known", self.stderr)
                self.assertEqual(list((self.root / "trace").glob("code/*")), [])
                shutil.rmtree(self.root / "trace")

    def test_a_temporary_file_may_go_and_no_draft_outlasts_the_exit(self):
        self.traced("removed", "medium")
        self.assertTrue(list(self.kept().values()) == [image("medium", 20)])

    def test_launches_that_never_reach_the_tracer_are_said(self):
        done = self.run_on_gpu(support.WAVEPROF, "profile", "-p", "out", "--", "env", "-u",
                               "HSA_TOOLS_LIB", *self.words("both", "light", "heavy", "unused"),
                               cwd=self.root, env=support.environment(), status=1)
        self.assert_mentions(done.stderr, "did not load the tracer", "HSA_TOOLS_LIB")

    def test_the_ranks_of_a_job_share_one_file(self):
        support.write(self.root / "launch", "#!/bin/sh\nfor rank in 0 1; do "
                      'OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=2 "$@"; done')
        (self.root / "launch").chmod(0o755)
        self.run_on_gpu(support.WAVEPROF, "profile", "-p", "out", "--launcher", "./launch", "--",
                        *self.words("each_gpu", "light"), cwd=self.root, options=["--gpus=2"],
                        env=support.environment())
        first, second = self.root.glob("out/rank_*/trace/code/*")
        self.assertTrue(first.samefile(second))
        (row,) = self.json("kernels", "out")["kernels"]
        self.assertEqual((row["count"], row["vgprs"]), (4, 20))

    def test_workers_and_gpus_share_one_file(self):
        for rank in 0, 1:
            self.traced("each_gpu", "light", options=["--gpus=2"],
                        env=dict(RANK=rank, WORLD_SIZE=2))
        self.assertTrue(list(self.kept().values()) == [image("light")])
        for path, count in ("trace", 4), ("trace/1", 2):
            (row,) = self.json("kernels", path)["kernels"]
            self.assertEqual((row["count"], row["vgprs"]), (count, 20))
